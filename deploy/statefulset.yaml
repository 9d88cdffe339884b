# One pipeline on three pods. It needs Kubernetes 1.28, the image of deploy/Dockerfile, and:
#
#   kubectl create configmap rillway-pipeline --from-file=pipeline.js
#   kubectl create secret generic rillway --from-literal=RILLWAY_SECRET="$(openssl rand -hex 16)" \
#     --from-literal=AWS_REGION=… --from-literal=AWS_ACCESS_KEY_ID=… --from-literal=AWS_SECRET_ACCESS_KEY=…
#
# The pipeline's persistence path must be an S3 URL, because the pods share no disk.
apiVersion: v1
kind: Service
metadata:
  name: rillway
spec:
  clusterIP: None
  # The pods find each other by name as they start.
  publishNotReadyAddresses: true
  selector:
    app: rillway
  ports:
    - name: cluster
      port: 7400
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: rillway-hosts
data:
  # One line for each replica.
  hosts: |
    rillway-0.rillway:7400
    rillway-1.rillway:7400
    rillway-2.rillway:7400
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: rillway
spec:
  serviceName: rillway
  replicas: 3
  podManagementPolicy: Parallel
  # Pods of different versions refuse each other, so delete them all to update.
  updateStrategy:
    type: OnDelete
  selector:
    matchLabels:
      app: rillway
  template:
    metadata:
      labels:
        app: rillway
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 65532
      containers:
        - name: rillway
          image: rillway:latest
          imagePullPolicy: IfNotPresent
          args: [run, /pipeline/pipeline.js, --threads, "2", --process, $(INDEX), --hosts, /cluster/hosts]
          env:
            - name: INDEX
              valueFrom:
                fieldRef:
                  fieldPath: metadata.labels['apps.kubernetes.io/pod-index']
          envFrom:
            - secretRef:
                name: rillway
          ports:
            - name: cluster
              containerPort: 7400
          resources:
            requests:
              cpu: "2"
              memory: 1Gi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
          volumeMounts:
            - { name: pipeline, mountPath: /pipeline }
            - { name: hosts, mountPath: /cluster }
            - { name: data, mountPath: /data }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - name: tmp
          emptyDir: {}
        - name: pipeline
          configMap:
            name: rillway-pipeline
        - name: hosts
          configMap:
            name: rillway-hosts
  # For the files that the first pod reads and writes.
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests:
            storage: 1Gi
