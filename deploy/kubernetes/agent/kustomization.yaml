resources: [../service]
nameSuffix: -agent
labels:
  - pairs: { app.kubernetes.io/name: shophand, app.kubernetes.io/component: agent }
    includeSelectors: true
patches:
  - target: { kind: Deployment }
    patch: |-
      - op: add
        path: /spec/template/spec/containers/0/envFrom
        value: [{ secretRef: { name: shophand-agent } }]
