resources:
  - gateway
  - agent
  - adapters
  - approval
  - memory
  - audit
  - gateway-service.yaml
  - scaling.yaml
images:
  - { name: shophand, newName: registry.example/shophand, newTag: 0.1.0 }
configMapGenerator:
  - { name: shophand-settings, files: [shophand.toml] }
