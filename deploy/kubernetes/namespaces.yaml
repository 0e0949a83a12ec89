apiVersion: v1
kind: Namespace
metadata:
  name: penstock
  labels:
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
---
# Keep nothing else here: whoever may create a Deployment can have it read any Secret of its namespace.
apiVersion: v1
kind: Namespace
metadata:
  name: penstock-tasks
  labels:
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
