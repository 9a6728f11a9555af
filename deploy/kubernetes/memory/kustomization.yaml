resources: [../service]
nameSuffix: -memory
labels:
  - pairs: { app.kubernetes.io/name: shophand, app.kubernetes.io/component: memory }
    includeSelectors: true
patches:
  - target: { kind: Deployment }
    patch: |-
      - op: add
        path: /spec/template/spec/containers/0/envFrom
        value: [{ secretRef: { name: shophand-memory } }]
