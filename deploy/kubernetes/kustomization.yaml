# kubectl apply --kustomize deploy/kubernetes
# The Secret `penstock-admin` is not among these; see docs/install.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - namespaces.yaml
  - rbac.yaml
  - server.yaml
  - network-policy.yaml

images:
  - name: penstock
    # Where you have pushed the image.
    newName: penstock
    newTag: 0.1.0

# Task pods run the server's own image.
replacements:
  - source:
      kind: Deployment
      name: penstock
      fieldPath: spec.template.spec.containers.[name=penstock].image
    targets:
      - select:
          kind: Deployment
          name: penstock
        fieldPaths:
          - spec.template.spec.containers.[name=penstock].env.[name=TASK_IMAGE].value
