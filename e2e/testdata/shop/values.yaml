replicaCount: 1
image: {repository: shop, tag: "1"}
resources: {}
env: []
logLevel: info
workers: 1
http3: {enabled: false}
metrics: {enabled: true}
ingress: {enabled: false, host: ""}
podLabels: {}
