apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: penstock
  namespace: penstock
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      # By default, each task that runs in the server may keep 10 GiB of changes.
      storage: 50Gi
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: penstock
  namespace: penstock
  labels:
    app.kubernetes.io/name: penstock
    app.kubernetes.io/component: server
spec:
  # A data directory takes one server at a time.
  replicas: 1
  strategy:
    type: Recreate
  selector:
    matchLabels:
      app.kubernetes.io/name: penstock
      app.kubernetes.io/component: server
  template:
    metadata:
      labels:
        app.kubernetes.io/name: penstock
        app.kubernetes.io/component: server
    spec:
      serviceAccountName: penstock
      enableServiceLinks: false
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        # Or every start would open secret.key to the group.
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: penstock
          image: penstock:0.1.0
          args:
            - serve
            - --listen=0.0.0.0:3000
            - --data-dir=/var/lib/penstock
            - --dts-subscription-listen=0.0.0.0:18001
            - --dts-subscription-advertised=penstock.penstock.svc:18001
            - --kubernetes-in-cluster
            - --kubernetes-namespace=penstock-tasks
            - --kubernetes-image=$(TASK_IMAGE)
          env:
            # kustomization.yaml keeps it equal to the image above.
            - name: TASK_IMAGE
              value: penstock:0.1.0
            - name: PENSTOCK_ADMIN_PASSWORD
              valueFrom:
                secretKeyRef:
                  name: penstock-admin
                  key: password
          ports:
            - name: console
              containerPort: 3000
            - name: subscriptions
              containerPort: 18001
          # With --tls-cert, give each of the three `scheme: HTTPS`.
          startupProbe:
            httpGet: {path: /healthz, port: console}
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 150
          readinessProbe:
            httpGet: {path: /healthz, port: console}
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: console}
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            requests:
              cpu: 500m
              memory: 512Mi
            limits:
              # Allow 256 MiB for each task that runs in the server.
              memory: 2Gi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: data
              mountPath: /var/lib/penstock
            - name: tmp
              mountPath: /tmp
      volumes:
        - name: data
          persistentVolumeClaim:
            claimName: penstock
        - name: tmp
          emptyDir: {}
---
apiVersion: v1
kind: Service
metadata:
  name: penstock
  namespace: penstock
  labels:
    app.kubernetes.io/name: penstock
    app.kubernetes.io/component: server
spec:
  selector:
    app.kubernetes.io/name: penstock
    app.kubernetes.io/component: server
  ports:
    - name: console
      port: 3000
      targetPort: console
    - name: subscriptions
      port: 18001
      targetPort: subscriptions
