# For workflow pods. Argo's executor reports their results; they need no other Kubernetes permission.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: equimt-runner
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: equimt-runner
rules:
  - apiGroups: [argoproj.io]
    resources: [workflowtaskresults]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: equimt-runner
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: equimt-runner}
subjects:
  - {kind: ServiceAccount, name: equimt-runner}
---
# For `equimt submit`, `schedule` and `status`. Bind the Role to users too.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: equimt-submitter
automountServiceAccountToken: false
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: equimt-submitter
rules:
  - apiGroups: [argoproj.io]
    resources: [workflows, cronworkflows]
    verbs: [create, get, list, watch, update, patch, delete]
  - apiGroups: [""]
    resources: [pods, events]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: equimt-submitter
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: equimt-submitter}
subjects:
  - {kind: ServiceAccount, name: equimt-submitter}
