{{/* What the blocks of both roles hold, the hooks included. Takes `role`, `zone` and any `more` directives. */}}
{{- define "doorstep.commonDirectives" -}}
{{- $hooks := list .role.extraConfig .zone.extraConfig | compact | join "\n" | replace "\r" "" | trim -}}
{{- with $hooks }}
{{ regexReplaceAll "\n+" . "\n" }}
{{- end }}
{{- /* A hook's directive replaces the block's own. An option of the same name, as `hosts` has, does not. */}}
{{- $hooked := regexReplaceAll "(?ms)\\{[ \\t]*$.*?^\\s*\\}" $hooks "" }}
{{- $cache := printf "cache %d" (.zone.cache | default 30 | int) }}
{{- with .zone.denialCache }}{{ $cache = printf "%s {\n    denial 9984 %d\n}" $cache (int .) }}{{ end }}
{{- range concat (list "errors" $cache "reload" "loop") (.more | default list) }}
{{- if not (regexMatch (printf "(?m)^\\s*%s(\\s|$)" (regexFind "\\w+" .)) $hooked) }}
{{ . }}
{{- end }}
{{- end }}
prometheus :{{ .role.metricsPort }}
{{- end }}

{{- define "doorstep.nodeCorefile" -}}
{{- $probed := first .localIPs -}}
{{- $health := printf "%s:%v" (contains ":" $probed | ternary (printf "[%s]" $probed) $probed) .healthPort -}}
{{- range $key, $zone := .zones }}
{{- if not (kindIs "invalid" $zone) }}
{{ range $zone.names | default (list (eq $key "cluster" | ternary $.root.Values.clusterDomain $key)) }}{{ . }}:53 {{ end }}{
    {{- include "doorstep.commonDirectives" (dict "role" $ "zone" $zone) | trim | nindent 4 }}
    bind {{ join " " $.localIPs }}
    {{- if $.suppressAAAA }}
    no_aaaa
    {{- end }}
    {{- if $zone.forward }}
    forward . {{ join " " $zone.forward }}
    {{- else }}
    forward . {{ $.upstreamAddresses }} {
        force_tcp
    }
    {{- end }}
    {{- with $health }}
    health {{ . }}
    {{- end }}
    {{- $health = "" }}
}
{{- end }}
{{- end }}
{{- end }}

{{- define "doorstep.clusterCorefile" -}}
{{- if not .zones.root }}{{ fail "clusterDNS.zones.root answers the cluster's names, and cannot be removed" }}{{ end }}
{{- range $key, $zone := .zones }}
{{- if not (kindIs "invalid" $zone) }}
{{ range $zone.names | default (list $key) }}{{ . }}:53 {{ end }}{
    {{- include "doorstep.commonDirectives" (dict "role" $ "zone" $zone "more" (list "loadbalance")) | trim | nindent 4 }}
    {{- if eq $key "root" }}
    health {
        lameduck 5s
    }
    ready
    kubernetes {{ $.root.Values.clusterDomain }} in-addr.arpa ip6.arpa {
        {{- $.kubernetes | default "" | trim | nindent 8 }}
    }
    {{- end }}
    {{- with $zone.forward }}
    forward . {{ join " " . }}
    {{- end }}
}
{{- end }}
{{- end }}
{{- end }}
