# TF-Serving on a GPU, with the web service beside it in one pod. docs/deploying.md says what to
# provide first: the image, the claim that holds a bundle, and the token.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: vtg-tf
spec:
  replicas: 1
  strategy:
    rollingUpdate: # A new pod could wait for ever for the old one's GPU.
      maxSurge: 0
      maxUnavailable: 1
  selector:
    matchLabels:
      app: vtg-tf
  template:
    metadata:
      labels:
        app: vtg-tf
    spec:
      terminationGracePeriodSeconds: 30
      automountServiceAccountToken: false
      nodeSelector: # TF-Serving's image is built for no other.
        kubernetes.io/arch: amd64
      containers:
        - name: serving
          image: tensorflow/serving:2.20.0-gpu
          args:
            - --model_config_file=/models/models.config
            - --model_config_file_poll_wait_seconds=30
            - --enable_batching=true
            - --enable_per_model_batching_parameters=true
            # The default is 30 s, and our client waits for 60.
            - --rest_api_timeout_in_ms=65000
            # A request holds a thread until its batch has run, and the default is 4 for each CPU.
            # This is two batches of 32 for each of three models, and some to spare.
            - --grpc_max_threads=200
            - --rest_api_num_threads=200
          ports:
            - name: grpc
              containerPort: 8500
          # The port opens once every model is loaded and warm.
          startupProbe:
            tcpSocket:
              port: grpc
            periodSeconds: 5
            failureThreshold: 120
          readinessProbe:
            tcpSocket:
              port: grpc
          livenessProbe:
            tcpSocket:
              port: grpc
          lifecycle:
            preStop: # Outlive the web service's last requests.
              exec:
                command: [sleep, "20"]
          resources:
            requests:
              cpu: "1"
              memory: 4Gi
            limits:
              memory: 8Gi
              nvidia.com/gpu: 1
          volumeMounts:
            - name: models
              mountPath: /models
              readOnly: true
        - name: web
          image: vtg-tf:0.3.0 # Built from deploy/Dockerfile, with --platform=linux/amd64.
          args:
            - --server=grpc://127.0.0.1:8500
          env:
            - name: VTG_TOKEN
              valueFrom:
                secretKeyRef:
                  name: vtg-tf
                  key: token
          ports:
            - name: http
              containerPort: 8080
          startupProbe:
            httpGet:
              path: /healthz
              port: http
            periodSeconds: 5
            failureThreshold: 24
          readinessProbe:
            httpGet:
              path: /readyz
              port: http
            timeoutSeconds: 10
          livenessProbe:
            httpGet:
              path: /healthz
              port: http
            timeoutSeconds: 5
          securityContext:
            runAsNonRoot: true
            allowPrivilegeEscalation: false
          resources:
            requests:
              cpu: "2"
              memory: 2Gi
            limits:
              memory: 4Gi
          volumeMounts:
            - name: uploads
              mountPath: /tmp
      volumes:
        - name: models
          persistentVolumeClaim:
            claimName: vtg-tf-models
            readOnly: true
        - name: uploads
          emptyDir:
            sizeLimit: 38Gi # What docs/web.md gives for the default flags, and some room.
---
apiVersion: v1
kind: Service
metadata:
  name: vtg-tf
spec:
  selector:
    app: vtg-tf
  ports:
    - name: http
      port: 80
      targetPort: http
---
# TF-Serving listens on every address of the pod and has no authentication, so other pods may
# reach only the web service. This has no effect unless the cluster's network plugin enforces it.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: vtg-tf
spec:
  podSelector:
    matchLabels:
      app: vtg-tf
  policyTypes:
    - Ingress
  ingress:
    - ports:
        - protocol: TCP
          port: 8080
