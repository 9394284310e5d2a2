apiVersion: apps/v1
kind: Deployment
metadata: {name: any}
spec:
  template:
    spec:
      containers:
        - name: service
          env:
            - {name: PLANPROOF_TLS_CERT, value: /etc/planproof/tls.crt}
            - {name: PLANPROOF_TLS_KEY, value: /etc/planproof/tls.key}
            - {name: PLANPROOF_TLS_CA, value: /etc/planproof/ca.crt}
          volumeMounts:
            - {name: tls, mountPath: /etc/planproof, readOnly: true}
      volumes:
        - {name: tls, secret: {secretName: planproof-tls}}
