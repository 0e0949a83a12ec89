# Only the server and the monitoring namespace reach the task pods. The kubelet's probes are always let in.
# With --kubernetes-proxy the calls come from the API server: add an ipBlock with its addresses.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: penstock-tasks
  namespace: penstock-tasks
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/component: task
  policyTypes: [Ingress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: penstock
          podSelector:
            matchLabels:
              app.kubernetes.io/name: penstock
              app.kubernetes.io/component: server
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: monitoring
      ports:
        - protocol: TCP
          port: 9464
