---
# Source: app/templates/pdb.yaml
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: RELEASE
  labels:
    helm.sh/chart: app-1.4.2
    app.kubernetes.io/name: app
    app.kubernetes.io/instance: RELEASE
    app.kubernetes.io/version: "2.7.0"
    app.kubernetes.io/managed-by: Helm
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: app
      app.kubernetes.io/instance: RELEASE
---
# Source: app/templates/serviceaccount.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: RELEASE
  labels:
    helm.sh/chart: app-1.4.2
    app.kubernetes.io/name: app
    app.kubernetes.io/instance: RELEASE
    app.kubernetes.io/version: "2.7.0"
    app.kubernetes.io/managed-by: Helm
automountServiceAccountToken: true
---
# Source: app/templates/secret.yaml
apiVersion: v1
kind: Secret
metadata:
  name: RELEASE
  labels:
    helm.sh/chart: app-1.4.2
    app.kubernetes.io/name: app
    app.kubernetes.io/instance: RELEASE
    app.kubernetes.io/version: "2.7.0"
    app.kubernetes.io/managed-by: Helm
type: Opaque
data:
  username: YXBw
  password: bm90LWEtcmVhbC1wYXNzd29yZA==
---
# Source: app/templates/settings.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: RELEASE
  labels:
    helm.sh/chart: app-1.4.2
    app.kubernetes.io/name: app
    app.kubernetes.io/instance: RELEASE
    app.kubernetes.io/version: "2.7.0"
    app.kubernetes.io/managed-by: Helm
data:
  LOG_LEVEL: info
  LOG_FORMAT: json
  WORKERS: "8"
  CACHE_TTL: 5m
---
# Source: app/templates/files.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: RELEASE-files
  labels:
    helm.sh/chart: app-1.4.2
    app.kubernetes.io/name: app
    app.kubernetes.io/instance: RELEASE
    app.kubernetes.io/version: "2.7.0"
    app.kubernetes.io/managed-by: Helm
data:
  app.conf: |
    listen = :8080
    metrics = :9090
    [database]
    host = RELEASE-db
    pool = 20
    timeout = 5s
    [queue]
    name = RELEASE-jobs
    retries = 5
---
# Source: app/templates/role.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: RELEASE
  labels:
    helm.sh/chart: app-1.4.2
    app.kubernetes.io/name: app
    app.kubernetes.io/instance: RELEASE
    app.kubernetes.io/version: "2.7.0"
    app.kubernetes.io/managed-by: Helm
rules:
  - apiGroups: [""]
    resources: [configmaps, endpoints]
    verbs: [get, list, watch]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, update]
---
# Source: app/templates/rolebinding.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: RELEASE
  labels:
    helm.sh/chart: app-1.4.2
    app.kubernetes.io/name: app
    app.kubernetes.io/instance: RELEASE
    app.kubernetes.io/version: "2.7.0"
    app.kubernetes.io/managed-by: Helm
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: RELEASE
subjects:
  - kind: ServiceAccount
    name: RELEASE
    namespace: NAMESPACE
---
# Source: app/templates/service.yaml
apiVersion: v1
kind: Service
metadata:
  name: RELEASE
  labels:
    helm.sh/chart: app-1.4.2
    app.kubernetes.io/name: app
    app.kubernetes.io/instance: RELEASE
    app.kubernetes.io/version: "2.7.0"
    app.kubernetes.io/managed-by: Helm
spec:
  type: ClusterIP
  ports:
    - name: http
      port: 80
      targetPort: http
      protocol: TCP
    - name: metrics
      port: 9090
      targetPort: metrics
      protocol: TCP
  selector:
    app.kubernetes.io/name: app
    app.kubernetes.io/instance: RELEASE
---
# Source: app/templates/deployment.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: RELEASE
  labels:
    helm.sh/chart: app-1.4.2
    app.kubernetes.io/name: app
    app.kubernetes.io/instance: RELEASE
    app.kubernetes.io/version: "2.7.0"
    app.kubernetes.io/managed-by: Helm
spec:
  replicas: 10
  selector:
    matchLabels:
      app.kubernetes.io/name: app
      app.kubernetes.io/instance: RELEASE
  template:
    metadata:
      labels:
        helm.sh/chart: app-1.4.2
        app.kubernetes.io/name: app
        app.kubernetes.io/instance: RELEASE
        app.kubernetes.io/version: "2.7.0"
        app.kubernetes.io/managed-by: Helm
    spec:
      serviceAccountName: RELEASE
      securityContext:
        runAsNonRoot: true
        fsGroup: 2000
      containers:
        - name: app
          image: registry.example/app:2.7.0
          imagePullPolicy: IfNotPresent
          args: [--config=/etc/app/app.conf]
          envFrom:
            - configMapRef:
                name: RELEASE
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef:
                  fieldPath: metadata.name
            - name: DB_PASSWORD
              valueFrom:
                secretKeyRef:
                  name: RELEASE
                  key: password
          ports:
            - name: http
              containerPort: 8080
              protocol: TCP
            - name: metrics
              containerPort: 9090
              protocol: TCP
          livenessProbe:
            httpGet:
              path: /healthz
              port: http
          readinessProbe:
            httpGet:
              path: /readyz
              port: http
          resources:
            requests:
              cpu: 100m
              memory: 128Mi
            limits:
              memory: 512Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: files
              mountPath: /etc/app
      volumes:
        - name: files
          configMap:
            name: RELEASE-files
---
# Source: app/templates/ingress.yaml
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: RELEASE
  labels:
    helm.sh/chart: app-1.4.2
    app.kubernetes.io/name: app
    app.kubernetes.io/instance: RELEASE
    app.kubernetes.io/version: "2.7.0"
    app.kubernetes.io/managed-by: Helm
spec:
  ingressClassName: nginx
  rules:
    - host: RELEASE.example
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: RELEASE
                port:
                  name: http
