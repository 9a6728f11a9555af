# What every service has in common. Each folder beside this one names it and gives it its command and secret.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shophand
spec:
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  template:
    metadata:
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9400"
    spec:
      automountServiceAccountToken: false
      # Kubernetes would otherwise add SHOPHAND_* variables of its own, and an unknown setting is an error.
      enableServiceLinks: false
      # Five seconds to leave the load balancer, then 25 for running work. What is left resumes elsewhere.
      terminationGracePeriodSeconds: 45
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: shophand
          image: shophand
          args: [serve, $(SERVICE)]
          env:
            - name: SERVICE
              valueFrom:
                fieldRef: { fieldPath: "metadata.labels['app.kubernetes.io/component']" }
            - { name: SHOPHAND_CONFIG, value: /etc/shophand/shophand.toml }
          ports:
            - { name: probes, containerPort: 9400 }
          startupProbe:
            httpGet: { path: /readyz, port: probes }
            periodSeconds: 2
            failureThreshold: 60
          readinessProbe:
            httpGet: { path: /readyz, port: probes }
            timeoutSeconds: 3
          livenessProbe:
            httpGet: { path: /healthz, port: probes }
            timeoutSeconds: 5
          lifecycle:
            preStop:
              exec: { command: [sleep, "5"] }
          resources:
            requests: { cpu: 500m, memory: 256Mi }
            limits: { memory: 768Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: settings, mountPath: /etc/shophand }
            - { name: scratch, mountPath: /tmp }
      volumes:
        - name: settings
          configMap: { name: shophand-settings }
        - name: scratch
          emptyDir: {}
