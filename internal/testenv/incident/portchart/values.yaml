image: registry.example/proxy:1.0
http3:
  enabled: false
