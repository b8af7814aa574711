{{- if .Values.nodeCache.enabled }}
{{- $role := dict "root" . "component" "node" "values" .Values.nodeCache }}
{{- include "doorstep.role" $role }}
{{- $cluster := dict "root" . "component" "cluster" "values" .Values.clusterDNS }}
{{- include "doorstep.role" $cluster }}
{{- with $role }}
{{- if and .suppressAAAA (contains ":" (join " " .localIPs)) }}
{{- fail "nodeCache.suppressAAAA would hide the IPv6 addresses of a cluster that has IPv6" }}
{{- end }}

{{- /* kubelet gives each pod the addresses of its namespace's Services as variables. */}}
{{- $fallback := $cluster.enabled | ternary ($cluster.service.name | default $cluster.name) "kube-dns" }}
{{- $service := empty .upstream.selector | ternary (.upstream.service | default $fallback) (printf "%s-upstream" .own) }}
{{- $variable := printf "{$%s_SERVICE_HOST}" ($service | upper | replace "-" "_") }}
{{- $known := .upstream.addresses }}
{{- if not (or $known .upstream.selector) }}
{{- $planned := and $cluster.enabled (eq $service $fallback) | ternary $cluster.service.clusterIP "" }}
{{- $known = list $planned (lookup "v1" "Service" .root.Release.Namespace $service | dig "spec" "clusterIP" "") }}
{{- end }}
{{- range $known }}
{{- if has . $role.localIPs }}
{{- fail (printf "the cache would forward to itself, since nodeCache.localIPs holds %s: set nodeCache.upstream.selector to the labels of the cluster DNS's pods, and no upstream.addresses" .) }}
{{- end }}
{{- end }}
{{- $_ := set . "upstreamAddresses" (join " " .upstream.addresses | default $variable) }}
{{- $_ := set . "corefile" (include "doorstep.nodeCorefile" .) }}
{{ include "doorstep.configMap" . }}
{{- if and .upstream.selector (not .upstream.addresses) }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $service }}
  {{- include "doorstep.namespaceAndLabels" . | nindent 2 }}
spec:
  selector: {{- toYaml .upstream.selector | nindent 4 }}
  ports:
    - {name: dns, port: 53, protocol: UDP}
    - {name: dns-tcp, port: 53, protocol: TCP}
{{- end }}
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: {{ .name | quote }}
  {{- include "doorstep.namespaceAndLabels" . | nindent 2 }}
spec:
  selector:
    matchLabels: {{- toYaml .selectorLabels | nindent 6 }}
  # The old pod stays until the new one has served this long, and takes over again if the new one ends.
  minReadySeconds: 10
  updateStrategy:
    type: RollingUpdate
    rollingUpdate:
      maxSurge: {{ toJson .maxSurge }}
      maxUnavailable: 0
  template:
    metadata: {{- include "doorstep.podMetadata" . | nindent 6 }}
    spec:
      {{- include "doorstep.podSettings" . | nindent 6 }}
      hostNetwork: true
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 30
      containers:
        # No ports: on the host's network each would be a hostPort, and keep a second pod off the node.
        - name: node-cache
          {{- include "doorstep.containerSettings" . | nindent 10 }}
          args:
            - -localip={{ join "," .localIPs }}
            - -conf=/etc/coredns/Corefile
            - -health-port={{ .healthPort }}
            - -handover=/run/doorstep
            - -pidfile=/tmp/doorstep.pid
            {{- with .extraArgs }}{{ toYaml . | nindent 12 }}{{ end }}
          env:
            - name: POD_UID
              valueFrom: {fieldRef: {fieldPath: metadata.uid}}
            {{- with .env }}{{ toYaml . | nindent 12 }}{{ end }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
              # iptables-legacy opens a raw socket.
              add: [NET_ADMIN, NET_BIND_SERVICE, NET_RAW]
          # The old pod answers on the health port too. Only the pidfile shows that this one serves.
          startupProbe:
            exec:
              command: [sh, -c, test -s /tmp/doorstep.pid]
            periodSeconds: 1
            timeoutSeconds: 5
            failureThreshold: 60
          {{- range list "livenessProbe" "readinessProbe" }}
          {{ . }}:
            httpGet: {host: {{ first $role.localIPs | quote }}, port: {{ $role.healthPort }}, path: /health}
            timeoutSeconds: 5
            failureThreshold: 10
          {{- end }}
          volumeMounts:
            - {name: config-volume, mountPath: /etc/coredns, readOnly: true}
            - {name: xtables-lock, mountPath: /run/xtables.lock}
            - {name: handover, mountPath: /run/doorstep}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: config-volume
          configMap:
            name: {{ .own }}
        - name: xtables-lock
          hostPath: {path: /run/xtables.lock, type: FileOrCreate}
        - name: handover
          hostPath: {path: {{ .handoverPath | default (printf "/run/%s" .name) | quote }}, type: DirectoryOrCreate}
        - name: tmp
          emptyDir: {}
{{- include "doorstep.podMonitor" . }}
{{- end }}
{{- end }}
