resources: [../service]
nameSuffix: -gateway
labels:
  - pairs: { app.kubernetes.io/name: shophand, app.kubernetes.io/component: gateway }
    includeSelectors: true
patches:
  - target: { kind: Deployment }
    patch: |-
      - op: add
        path: /spec/template/spec/containers/0/envFrom
        value: [{ secretRef: { name: shophand-gateway } }]
