# With these a dump counts as whole, so what it lacks does not exist.
apiVersion: v1
kind: List
items:
- {apiVersion: v1, kind: Namespace, metadata: {name: shop}}
- {apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.apps}}
- {apiVersion: flowcontrol.apiserver.k8s.io/v1, kind: FlowSchema, metadata: {name: exempt}}
- {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: system-node-critical}}
- {apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: signer, namespace: kube-system}}
- {apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: signer, namespace: kube-public}}
