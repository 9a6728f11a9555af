apiVersion: v1
kind: Service
metadata:
  name: shophand-gateway
spec:
  selector: { app.kubernetes.io/name: shophand, app.kubernetes.io/component: gateway }
  ports:
    - { name: http, port: 80, targetPort: 8400 }
