# Needs KEDA. Lag counts unfinished messages too, so a threshold is about what one process should hold.
# More replicas than partitions would sit idle.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: shophand-gateway
spec:
  scaleTargetRef: { name: shophand-gateway }
  minReplicaCount: 2
  maxReplicaCount: 6
  triggers:
    - type: cpu
      metricType: Utilization
      metadata: { value: "100" }
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: shophand-agent
spec:
  scaleTargetRef: { name: shophand-agent }
  minReplicaCount: 2
  maxReplicaCount: 6
  triggers:
    - type: kafka
      authenticationRef: { name: shophand-kafka }
      metadata:
        bootstrapServers: kafka:9093
        consumerGroup: shophand.agent.conversation.turns
        topic: shophand.conversation.turns
        lagThreshold: "300"
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: shophand-adapters
spec:
  scaleTargetRef: { name: shophand-adapters }
  minReplicaCount: 2
  maxReplicaCount: 6
  triggers:
    - type: kafka
      authenticationRef: { name: shophand-kafka }
      metadata:
        bootstrapServers: kafka:9093
        consumerGroup: shophand.adapters.builtin.tools.requests.builtin
        topic: shophand.tools.requests.builtin
        lagThreshold: "200"
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: shophand-approval
spec:
  scaleTargetRef: { name: shophand-approval }
  minReplicaCount: 2
  maxReplicaCount: 6
  triggers:
    - type: kafka
      authenticationRef: { name: shophand-kafka }
      metadata:
        bootstrapServers: kafka:9093
        consumerGroup: shophand.approval.changes.requests
        topic: shophand.changes.requests
        lagThreshold: "50"
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: shophand-memory
spec:
  scaleTargetRef: { name: shophand-memory }
  minReplicaCount: 2
  maxReplicaCount: 6
  triggers:
    - type: kafka
      authenticationRef: { name: shophand-kafka }
      metadata:
        bootstrapServers: kafka:9093
        consumerGroup: shophand.memory.conversation.finished
        topic: shophand.conversation.finished
        lagThreshold: "200"
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: shophand-audit
spec:
  scaleTargetRef: { name: shophand-audit }
  minReplicaCount: 2
  maxReplicaCount: 6
  triggers:
    - type: kafka
      authenticationRef: { name: shophand-kafka }
      metadata:
        bootstrapServers: kafka:9093
        consumerGroup: shophand.audit.audit
        topic: shophand.audit
        lagThreshold: "2000"
---
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata:
  name: shophand-kafka
spec:
  secretTargetRef:
    - { parameter: sasl, name: shophand-keda, key: sasl }
    - { parameter: tls, name: shophand-keda, key: tls }
    - { parameter: username, name: shophand-keda, key: username }
    - { parameter: password, name: shophand-keda, key: password }
