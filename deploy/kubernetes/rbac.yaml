# All that the server may do in the cluster. The namespaces are in namespaces.yaml.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: penstock
  namespace: penstock
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: penstock
  namespace: penstock-tasks
rules:
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [list, create, delete]
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create, patch, delete]
  - apiGroups: [""]
    resources: [pods]
    verbs: [list]
  # Only with --kubernetes-proxy, which reaches the task pods through the API server:
  # - apiGroups: [""]
  #   resources: [pods/proxy]
  #   verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: penstock
  namespace: penstock-tasks
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: penstock
subjects:
  - kind: ServiceAccount
    name: penstock
    namespace: penstock
