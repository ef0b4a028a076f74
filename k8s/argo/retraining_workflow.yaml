apiVersion: argoproj.io/v1alpha1
kind: CronWorkflow
metadata:
  name: demo
  namespace: equimt
  labels:
    app.kubernetes.io/name: equimt
    equimt/study: demo
spec:
  concurrencyPolicy: Forbid
  failedJobsHistoryLimit: 5
  startingDeadlineSeconds: 600
  timezone: UTC
  schedules:
  - 0 3 * * *
  workflowSpec:
    activeDeadlineSeconds: 518400
    entrypoint: main
    onExit: finish
    podSpecPatch: '{"terminationGracePeriodSeconds": 600, "enableServiceLinks": false,
      "initContainers": [{"name": "init", "securityContext": {"allowPrivilegeEscalation":
      false, "capabilities": {"drop": ["ALL"]}}}], "containers": [{"name": "wait",
      "securityContext": {"allowPrivilegeEscalation": false, "capabilities": {"drop":
      ["ALL"]}}}]}'
    serviceAccountName: equimt-runner
    templates:
    - name: main
      dag:
        failFast: false
        tasks:
        - name: start
          template: start
        - name: study
          depends: start
          template: study
          when: '{{tasks.start.outputs.parameters.work}} == true'
    - name: study
      dag:
        failFast: false
        tasks:
        - name: generate
          template: corpus-generate
          arguments:
            parameters:
            - name: task
              value: generate
        - name: suite-occupations
          template: evaluate-suite
          arguments:
            parameters:
            - name: task
              value: suite/occupations
        - name: corpus-own
          depends: generate && suite-occupations
          template: corpus-clean
          arguments:
            parameters:
            - name: task
              value: corpus/own
        - name: corpus
          depends: suite-occupations && corpus-own
          template: corpus-clean
          arguments:
            parameters:
            - name: task
              value: corpus
        - name: tokenize
          depends: corpus
          template: corpus-tokenize
          arguments:
            parameters:
            - name: task
              value: tokenize
        - name: embeddings-gn-glove-en
          depends: tokenize
          template: embeddings-train
          arguments:
            parameters:
            - name: task
              value: embeddings/gn-glove/en
        - name: embeddings-glove-en
          depends: tokenize
          template: embeddings-train
          arguments:
            parameters:
            - name: task
              value: embeddings/glove/en
        - name: embeddings-gn-glove-es
          depends: tokenize
          template: embeddings-train
          arguments:
            parameters:
            - name: task
              value: embeddings/gn-glove/es
        - name: embeddings-glove-es
          depends: tokenize
          template: embeddings-train
          arguments:
            parameters:
            - name: task
              value: embeddings/glove/es
        - name: measure-gn-glove-en
          depends: embeddings-gn-glove-en && embeddings-glove-en
          template: evaluate-vectors
          arguments:
            parameters:
            - name: task
              value: measure/gn-glove/en
        - name: measure-gn-glove-es
          depends: embeddings-gn-glove-es && embeddings-glove-es
          template: evaluate-vectors
          arguments:
            parameters:
            - name: task
              value: measure/gn-glove/es
        - name: lookup-train-gn-glove-1
          depends: tokenize && embeddings-gn-glove-en && embeddings-gn-glove-es
          template: lookup
          arguments:
            parameters:
            - name: task
              value: train/gn-glove/1
            - name: variant
              value: gn-glove
        - name: train-gn-glove-1
          depends: lookup-train-gn-glove-1
          template: nmt-train-4gpu
          when: '{{tasks.lookup-train-gn-glove-1.outputs.parameters.work}} == true'
          arguments:
            parameters:
            - name: task
              value: train/gn-glove/1
            - name: variant
              value: gn-glove
        - name: translate-gn-glove-1
          depends: train-gn-glove-1 && corpus && suite-occupations
          template: nmt-translate
          arguments:
            parameters:
            - name: task
              value: translate/gn-glove/1
            - name: variant
              value: gn-glove
        - name: evaluate-gn-glove-1
          depends: translate-gn-glove-1 && corpus && suite-occupations
          template: evaluate-system
          arguments:
            parameters:
            - name: task
              value: evaluate/gn-glove/1
            - name: variant
              value: gn-glove
        - name: released-translate
          depends: corpus && suite-occupations
          template: nmt-translate
          arguments:
            parameters:
            - name: task
              value: released/translate
        - name: released-rescore
          depends: released-translate && corpus && suite-occupations
          template: nmt-rescore
          arguments:
            parameters:
            - name: task
              value: released/rescore
        - name: released-repair
          depends: released-rescore && corpus && suite-occupations
          template: debias-repair
          arguments:
            parameters:
            - name: task
              value: released/repair
        - name: released-evaluate
          depends: released-repair && corpus && suite-occupations
          template: evaluate-system
          arguments:
            parameters:
            - name: task
              value: released/evaluate
        - name: gate
          depends: evaluate-gn-glove-1 && released-evaluate
          template: evaluate-gate
          arguments:
            parameters:
            - name: task
              value: gate
        - name: report
          depends: corpus && tokenize && (measure-gn-glove-en.Succeeded || measure-gn-glove-en.Skipped
            || measure-gn-glove-en.Failed || measure-gn-glove-en.Errored || measure-gn-glove-en.Omitted)
            && (measure-gn-glove-es.Succeeded || measure-gn-glove-es.Skipped || measure-gn-glove-es.Failed
            || measure-gn-glove-es.Errored || measure-gn-glove-es.Omitted) && (evaluate-gn-glove-1.Succeeded
            || evaluate-gn-glove-1.Skipped || evaluate-gn-glove-1.Failed || evaluate-gn-glove-1.Errored
            || evaluate-gn-glove-1.Omitted) && (train-gn-glove-1.Succeeded || train-gn-glove-1.Skipped
            || train-gn-glove-1.Failed || train-gn-glove-1.Errored || train-gn-glove-1.Omitted)
            && (gate.Succeeded || gate.Skipped || gate.Failed || gate.Errored || gate.Omitted)
            && corpus-own
          template: evaluate-report
          arguments:
            parameters:
            - name: task
              value: report
    - name: start
      activeDeadlineSeconds: 10800
      volumes:
      - name: scratch
        emptyDir:
          sizeLimit: 20Gi
      container:
        image: localhost/equimt/workflows:0.1.0
        terminationMessagePolicy: FallbackToLogsOnError
        args:
        - --store={{workflow.parameters.store}}
        - --run={{workflow.name}}
        - --answer=/tmp/work
        command:
        - python
        - -P
        - -m
        - equimt.cluster
        - start
        env:
        - name: HOME
          value: /tmp
        - name: TMPDIR
          value: /tmp
        - name: MALLOC_MMAP_THRESHOLD_
          value: '1073741824'
        - name: MALLOC_TRIM_THRESHOLD_
          value: '1073741824'
        - name: GLIBC_TUNABLES
          value: glibc.malloc.tcache_count=0:glibc.malloc.mxfast=0
        - name: OMP_NUM_THREADS
          value: '2'
        - name: OPENBLAS_NUM_THREADS
          value: '2'
        - name: MKL_NUM_THREADS
          value: '2'
        - name: NUMBA_NUM_THREADS
          value: '2'
        - name: EQUIMT_ORDER
          value: '{"study": {"name": "demo", "source": "en", "target": "es", "corpus":
            {"max_words": 250, "max_ratio": 3.0, "deduplicate": true, "documents":
            false, "holdout": {"dev": 1000, "test": 2000, "seed": 1}, "train": [],
            "dev": null, "generate": {"pairs": 24000, "held_out": 300, "skew": 0.9,
            "seed": 1}}, "tests": {}, "tokenizer": {"kind": "word", "source_vocabulary":
            50000, "target_vocabulary": 50000, "joint": false, "max_length": 100},
            "embeddings": {"min_count": 2}, "word_lists": {}, "vector_scale": "standard",
            "engine": "torch", "model": {"kind": "transformer", "layers": 2, "width":
            64, "feed_forward": 256, "heads": 4, "bias": false, "tie_output": true},
            "training": {"steps": 400, "batch_tokens": 1024, "optimizer": "muon",
            "learning_rate": 0.008, "muon_rate": 0.015, "adam_beta2": 0.98, "weight_decay":
            0.1, "schedule": "linear", "warmup": 30, "initialization": "scaled", "dropout":
            0.0, "attention_dropout": 0.0, "label_smoothing": 0.1, "validate_every":
            50, "keep": "best", "patience": null}, "decoding": {"beam": 5, "length_penalty":
            1.0, "precision": "int8"}, "variants": {"none": {"vectors": null, "vector_files":
            null, "debias": null, "side": "both", "frozen": false, "scale": null,
            "from": null, "model": null, "augment": null, "adapt": null, "tags": [],
            "rescore": null, "repair": false, "apply_suggestions": false, "embeddings":
            {}, "training": {}, "decoding": {}, "optional": false}, "glove": {"vectors":
            "glove", "vector_files": null, "debias": null, "side": "both", "frozen":
            false, "scale": null, "from": null, "model": null, "augment": null, "adapt":
            null, "tags": [], "rescore": null, "repair": false, "apply_suggestions":
            false, "embeddings": {}, "training": {}, "decoding": {}, "optional": false},
            "debiased": {"vectors": "glove", "vector_files": null, "debias": {"method":
            "hard"}, "side": "both", "frozen": false, "scale": null, "from": null,
            "model": null, "augment": null, "adapt": null, "tags": [], "rescore":
            null, "repair": false, "apply_suggestions": false, "embeddings": {}, "training":
            {}, "decoding": {}, "optional": false}, "debiased-enc": {"vectors": "glove",
            "vector_files": null, "debias": {"method": "hard"}, "side": "encoder",
            "frozen": false, "scale": null, "from": null, "model": null, "augment":
            null, "adapt": null, "tags": [], "rescore": null, "repair": false, "apply_suggestions":
            false, "embeddings": {}, "training": {}, "decoding": {}, "optional": false},
            "gn-glove": {"vectors": "gn-glove", "vector_files": null, "debias": null,
            "side": "both", "frozen": false, "scale": null, "from": null, "model":
            null, "augment": null, "adapt": null, "tags": [], "rescore": null, "repair":
            false, "apply_suggestions": false, "embeddings": {}, "training": {}, "decoding":
            {}, "optional": false}, "gn-glove-enc": {"vectors": "gn-glove", "vector_files":
            null, "debias": null, "side": "encoder", "frozen": false, "scale": null,
            "from": null, "model": null, "augment": null, "adapt": null, "tags": [],
            "rescore": null, "repair": false, "apply_suggestions": false, "embeddings":
            {}, "training": {}, "decoding": {}, "optional": false}}, "seeds": [1],
            "suites": ["occupations"], "own_suites": {}, "report": {"baseline": null,
            "public_sets": false, "beside_paper": false}, "gate": {"variant": "gn-glove",
            "suites": [], "min_accuracy": 60.0, "min_feminine_accuracy": 50.0, "min_masculine_accuracy":
            50.0, "max_undecided": 30.0, "max_delta_g": 20.0, "max_delta_s": 20.0,
            "min_adequacy": 80.0, "max_spill_over": 75.0, "min_friend_accuracy": 70.0,
            "max_wrong": 10.0, "min_bleu": null, "max_accuracy_drop": 5.0, "max_gap_rise":
            10.0, "max_bleu_drop": 1.5}, "hardware": {"gpus": 4, "require_gpus": true,
            "cpu_ranks": 1, "precision": "auto", "pass_tokens": null, "gpu_step":
            "autograd", "checkpoint_seconds": 300.0, "memory_gb": 4.0, "gpu_decoding":
            false}, "cluster": {"namespace": "equimt", "image_prefix": "localhost/equimt",
            "image_tag": null, "images": {}, "image_pull_secrets": [], "service_account":
            "equimt-runner", "secret": "equimt-s3", "config_map": "equimt", "pushgateway":
            null, "env": {}, "size": {"cpu": null, "memory": null, "scratch": null},
            "gpu_size": {"cpu": null, "memory": null, "scratch": null}, "stages":
            {}, "node_selector": {}, "tolerations": [{"key": "nvidia.com/gpu", "value":
            null, "effect": "NoSchedule"}], "shared_memory": "8Gi", "retries": 10,
            "parallelism": null, "tick_days": 6.0, "keep_days": 14}}, "scheduled":
            true, "watch": null, "tasks": "QlpoOTFBWSZTWRYdLQYAC2LbgEAAUAf/8AAKv///+mANvA4fbM+tcO7u2LYBy6NAorpQ0AkActAKO4YA00NGjEZANABoYYA00NGjEZANABoYJCEU1TAgAGQGnqAAVNVKGVPNRG1MQbUGCegjCBSpGqeptE9SbUybUmQANA9IBUiIJkmTQ1MgoaEHpMmHM78dmzJbSRI0jW1GlKVbFjWWMtiShFZW1pbU2SRaI2ls00FCSyMxCamJbbaabLLWIy2zW2aWtoRYsSRKKloVEya20sttmaSA2gaEB6vt8xkXcvs31hfgHcE2YMho7Ic+9/iOJyxh4Q3rlm3dXadxtZUg5gU5z6dvoLHJg6TlRKqhJAcFI3KlNt7LlQyU3VyZdVQyqGF0cx0M099ZtBSWxrjCtMH7yRMMxs+Id4a+s0NpFRUlHXkcVSl4pTN3cLWcbdSrr43HR3ZmlCGcjAsGabdrxERTbbbMLFBqgJpJCpCoCoMaISUVVCo0thYH7OGhg/w/LBtqp1f/mzd5nLVwUdJOS2qlyowv1nDDDJ+5T2aPQnDBbwpoeKX8YplYxiN2a0dqZxezOlTqGKNkpNUwni71cJcmDtsl4fV3Km8ypgvHiiJgZImEft9WpG4Y3cp2unMaEw6jjdxi5J3o3qOFEtzzdVhJlKlJROj6SR9pI1NqMWszVmys1DIm+KOIEzawrU2KZMmVmprbIrizM4QMlawSYZEysaspiJabTUpPpvY/Zwv+k6Lq1X9aMsvo/XTGumy0jutojAxMkFO8K2YGxYKxh5gqk+ZwcJmSP+1tqUdSo2pMHVkywNlSaKcI5E3Y3W5Ojjdqa1jKyMuczbo2btizVqxcJaOA1+NcMlUAjiMbspArw3xLrCUcqkiaTMtSOjVcHRWdqLSnL0dTPUqQ95x3qX9SSVfx9XMYopbmHd/aUThRKU7qHUtZSibzb5t+nEdIyRODbhJgnNSS1YF3dAHUaFFodeH4cdelrnmsOByLqKOHM+TeLhanZ2YSVKQ+8yKOyaPd8Nn/zDR+GWwnE6HuqOFSW3m82OWuFqUayilPk3idIwVEZUP1Un7KiYUR1crspLdFqMlFvRTMoU3dWCerA2fplg+pJIJaR+a/PaTNSdbYwfY+77P/Fvwwth+juYj4LmT+b+bRoaSOjDZN1tG7Y1LaamrBsZaPpT+jj+LdRvP6urnn+vLV09E45fto3ei5Qpxh2FHDk/ujQdVT3Grdp3pZleXlTxlW46jD83s3J7CWzNHR7nuGamrhvlOJczhw8FzW6v7K93MnoZaJycI7sWofu2SROcJhr5OvracoqpSXaFgdq7NU8Sb0x2cIEsX+IjMoVXJ4R2JOGjgyZFKhP82+lHl62qFp2wZPSR4p6r/ufSNcTozIbI2TJGy5Hdtu2N05fTdgdTWG0SzFWJjmyVlyvKV4Sy8LK3pW5mmVFSoYUX6vgbDRxNYSk7qb9YU0XJhU4Rktsw0GElUcGJPiExOUNDYwpvtM7uMDMuOPseNKnlVJWKumKLpdSYk6nv8FVSijwmFEYkxNDutgpLU9FMjsezIaJThN2swYmMHDOqdaUURiZGiWJcalSOalVsU1PFls3HZ5tHJirhbK5W2ldOhWzyplmR6sOIStmk0kfSv8JrPu0RbWDmGrJ6zc9jzEWy7mmT/2So7Sff8KeWVPlJb3PaI4ThU9y6esNSph6MEYLaPA9HDQyPgvm8ybN661g6XiuunFPg5sLVB4SoqS3dPPWI6J2SdXmT0RT3W6Bz/bShWKYtUSpTbf2ImU1HmZWYid0lqkj8Ww9qlmCLJivCe0nCfLdrrVVKpUqDsqKU0TAxWZZ2nhyO5rGfjiI8Fm2nItTYpUMQuYOrDqeSX7n2Iy+MPA3dH5bmz3flPy4NHuR4kPvBk+pEnB4dz3U+7XApKFHAqiURu6I7pFeVq0ntKQkzD0KeHtOuSOVqScKOH5VzVLRdJNGlK5d3n0FYWJi3UtClrI4NkWw3lSTLUN2iZhh8sPunzJ5mjVu1bZYSJspZGD3hFiJqVEdG6dWWW5ymMOCzoliYGISpItHROJ6sSRo3UtHouOwyRk0ZOIfC6ipVTSOFxmMXJmuJJMCZUlM1Eky2kjJaVIkpq4WLwaUoKVFJhPZlGGVSRlUSKKJ0SloZ6m8ZI1RopKqBoTFTeLZSp+bmfmK5+ja+w5/KGPM7XxXenrG/+ttJO6968nrXFaMSrl2J22ZhZOjUcUTiTmn2nkqRtD8xQMxGkw3OT7m7aO0k2Pp7IU2hFLPcejtJ8ycPZT5Yho3UiTSQtlyxOU1Pz0udDZOkwtMSEen401CxUk9nkjcHmdFlpSOiUU6o32iTtRNIsVU7RNJJq3pUUSWbnadYd36uSqjRhjCbSOXly4ZGE+z3FyZiR2ei5G8hgi1Niyz1p4b0Xh2XaXC5VLrDBr4MmY8Gk97bPk0d1OE293o4zFOUs+c8JU9GqYs6dBy0N1gS2UatI5XNGoEDY7Y2JpDZQKKGnBOsDHYWsIGxisCHT0eRI0hu9X2JNMSNCUoi6IwSHK01azVUtWU2fGtV64Gr7Zehu5YrlhWynap+je2UpUc3hNLkcFTG6eJjRTw7q/iUqqq3h8HU7T3KNJVqHlLa1NqK113MtyosrFSoljdmPsqSXqeTUjlKUetBJZ3ieKRFSSlnqqYMpoUknxD4NpInd9lOuXVOit2z2dSLjZiJJaOqWWSgr8PZtD4oeZmS1RGWYwieq1pu/hIU68zYw4vFSTDE8SmhGMJ7MJ6P9sSF07/Mhsm6aiWR/A8urgVi970nqtaO6wmtXeuKjRYYQ4UsjE7JPZUhRmEVE91RLYdiOS2DDKLRUzE3CyiaO6UFrauCik5pZ6po5jyk5kofEgn7VAoN0+urSzxo4zt6m4zqm+Hvf53+Jz55uh0PVCtA2JtPUZYEaCnbRBO5yoObSDHqESB8f8XckU4UJAWHS0GA=="}'
        envFrom:
        - configMapRef:
            name: equimt
        - secretRef:
            name: equimt-s3
        volumeMounts:
        - name: scratch
          mountPath: /tmp
        resources:
          limits:
            memory: 8Gi
          requests:
            cpu: '2'
            ephemeral-storage: 20Gi
            memory: 8Gi
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop:
            - ALL
      metadata:
        labels:
          equimt/run: '{{workflow.name}}'
          equimt/stage: start
      outputs:
        parameters:
        - name: work
          valueFrom:
            path: /tmp/work
      retryStrategy:
        expression: (lastRetry.status == "Error" || lastRetry.exitCode in ["-1", "75",
          "137", "143", "255"] || lastRetry.message contains "node shutdown" || lastRetry.message
          contains "low on resource") && not (lastRetry.message contains "OOMKilled"
          || lastRetry.message contains "Usage of EmptyDir" || lastRetry.message contains
          "shutdown with strategy" || lastRetry.message contains "longer than the
          specified deadline")
        limit: 10
        retryPolicy: Always
        backoff:
          cap: 5m
          duration: 10s
          factor: 2
    - name: corpus-generate
      volumes:
      - name: scratch
        emptyDir:
          sizeLimit: 20Gi
      container:
        image: localhost/equimt/corpus:0.1.0
        terminationMessagePolicy: FallbackToLogsOnError
        args:
        - --store={{workflow.parameters.store}}
        - --run={{workflow.name}}
        - --threads=2
        - --task={{inputs.parameters.task}}
        command:
        - python
        - -P
        - -m
        - equimt_corpus
        env:
        - name: HOME
          value: /tmp
        - name: TMPDIR
          value: /tmp
        - name: MALLOC_MMAP_THRESHOLD_
          value: '1073741824'
        - name: MALLOC_TRIM_THRESHOLD_
          value: '1073741824'
        - name: GLIBC_TUNABLES
          value: glibc.malloc.tcache_count=0:glibc.malloc.mxfast=0
        - name: OMP_NUM_THREADS
          value: '2'
        - name: OPENBLAS_NUM_THREADS
          value: '2'
        - name: MKL_NUM_THREADS
          value: '2'
        - name: NUMBA_NUM_THREADS
          value: '2'
        envFrom:
        - configMapRef:
            name: equimt
        - secretRef:
            name: equimt-s3
        volumeMounts:
        - name: scratch
          mountPath: /tmp
        resources:
          limits:
            memory: 8Gi
          requests:
            cpu: '2'
            ephemeral-storage: 20Gi
            memory: 8Gi
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop:
            - ALL
      inputs:
        parameters:
        - name: task
        - name: variant
          value: ''
      metadata:
        annotations:
          workflows.argoproj.io/progress: 0/100
        labels:
          equimt/run: '{{workflow.name}}'
          equimt/stage: corpus-generate
          equimt/variant: '{{inputs.parameters.variant}}'
      retryStrategy:
        expression: (lastRetry.status == "Error" || lastRetry.exitCode in ["-1", "75",
          "137", "143", "255"] || lastRetry.message contains "node shutdown" || lastRetry.message
          contains "low on resource") && not (lastRetry.message contains "OOMKilled"
          || lastRetry.message contains "Usage of EmptyDir" || lastRetry.message contains
          "shutdown with strategy" || lastRetry.message contains "longer than the
          specified deadline")
        limit: 10
        retryPolicy: Always
        backoff:
          cap: 5m
          duration: 10s
          factor: 2
    - name: evaluate-suite
      volumes:
      - name: scratch
        emptyDir:
          sizeLimit: 20Gi
      container:
        image: localhost/equimt/evaluate:0.1.0
        terminationMessagePolicy: FallbackToLogsOnError
        args:
        - --store={{workflow.parameters.store}}
        - --run={{workflow.name}}
        - --threads=2
        - --task={{inputs.parameters.task}}
        command:
        - python
        - -P
        - -m
        - equimt_evaluate
        env:
        - name: HOME
          value: /tmp
        - name: TMPDIR
          value: /tmp
        - name: MALLOC_MMAP_THRESHOLD_
          value: '1073741824'
        - name: MALLOC_TRIM_THRESHOLD_
          value: '1073741824'
        - name: GLIBC_TUNABLES
          value: glibc.malloc.tcache_count=0:glibc.malloc.mxfast=0
        - name: OMP_NUM_THREADS
          value: '2'
        - name: OPENBLAS_NUM_THREADS
          value: '2'
        - name: MKL_NUM_THREADS
          value: '2'
        - name: NUMBA_NUM_THREADS
          value: '2'
        envFrom:
        - configMapRef:
            name: equimt
        - secretRef:
            name: equimt-s3
        volumeMounts:
        - name: scratch
          mountPath: /tmp
        resources:
          limits:
            memory: 8Gi
          requests:
            cpu: '2'
            ephemeral-storage: 20Gi
            memory: 8Gi
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop:
            - ALL
      inputs:
        parameters:
        - name: task
        - name: variant
          value: ''
      metadata:
        annotations:
          workflows.argoproj.io/progress: 0/100
        labels:
          equimt/run: '{{workflow.name}}'
          equimt/stage: evaluate-suite
          equimt/variant: '{{inputs.parameters.variant}}'
      retryStrategy:
        expression: (lastRetry.status == "Error" || lastRetry.exitCode in ["-1", "75",
          "137", "143", "255"] || lastRetry.message contains "node shutdown" || lastRetry.message
          contains "low on resource") && not (lastRetry.message contains "OOMKilled"
          || lastRetry.message contains "Usage of EmptyDir" || lastRetry.message contains
          "shutdown with strategy" || lastRetry.message contains "longer than the
          specified deadline")
        limit: 10
        retryPolicy: Always
        backoff:
          cap: 5m
          duration: 10s
          factor: 2
    - name: corpus-clean
      volumes:
      - name: scratch
        emptyDir:
          sizeLimit: 20Gi
      container:
        image: localhost/equimt/corpus:0.1.0
        terminationMessagePolicy: FallbackToLogsOnError
        args:
        - --store={{workflow.parameters.store}}
        - --run={{workflow.name}}
        - --threads=2
        - --task={{inputs.parameters.task}}
        command:
        - python
        - -P
        - -m
        - equimt_corpus
        env:
        - name: HOME
          value: /tmp
        - name: TMPDIR
          value: /tmp
        - name: MALLOC_MMAP_THRESHOLD_
          value: '1073741824'
        - name: MALLOC_TRIM_THRESHOLD_
          value: '1073741824'
        - name: GLIBC_TUNABLES
          value: glibc.malloc.tcache_count=0:glibc.malloc.mxfast=0
        - name: OMP_NUM_THREADS
          value: '2'
        - name: OPENBLAS_NUM_THREADS
          value: '2'
        - name: MKL_NUM_THREADS
          value: '2'
        - name: NUMBA_NUM_THREADS
          value: '2'
        envFrom:
        - configMapRef:
            name: equimt
        - secretRef:
            name: equimt-s3
        volumeMounts:
        - name: scratch
          mountPath: /tmp
        resources:
          limits:
            memory: 8Gi
          requests:
            cpu: '2'
            ephemeral-storage: 20Gi
            memory: 8Gi
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop:
            - ALL
      inputs:
        parameters:
        - name: task
        - name: variant
          value: ''
      metadata:
        annotations:
          workflows.argoproj.io/progress: 0/100
        labels:
          equimt/run: '{{workflow.name}}'
          equimt/stage: corpus-clean
          equimt/variant: '{{inputs.parameters.variant}}'
      retryStrategy:
        expression: (lastRetry.status == "Error" || lastRetry.exitCode in ["-1", "75",
          "137", "143", "255"] || lastRetry.message contains "node shutdown" || lastRetry.message
          contains "low on resource") && not (lastRetry.message contains "OOMKilled"
          || lastRetry.message contains "Usage of EmptyDir" || lastRetry.message contains
          "shutdown with strategy" || lastRetry.message contains "longer than the
          specified deadline")
        limit: 10
        retryPolicy: Always
        backoff:
          cap: 5m
          duration: 10s
          factor: 2
    - name: corpus-tokenize
      volumes:
      - name: scratch
        emptyDir:
          sizeLimit: 20Gi
      container:
        image: localhost/equimt/corpus:0.1.0
        terminationMessagePolicy: FallbackToLogsOnError
        args:
        - --store={{workflow.parameters.store}}
        - --run={{workflow.name}}
        - --threads=2
        - --task={{inputs.parameters.task}}
        command:
        - python
        - -P
        - -m
        - equimt_corpus
        env:
        - name: HOME
          value: /tmp
        - name: TMPDIR
          value: /tmp
        - name: MALLOC_MMAP_THRESHOLD_
          value: '1073741824'
        - name: MALLOC_TRIM_THRESHOLD_
          value: '1073741824'
        - name: GLIBC_TUNABLES
          value: glibc.malloc.tcache_count=0:glibc.malloc.mxfast=0
        - name: OMP_NUM_THREADS
          value: '2'
        - name: OPENBLAS_NUM_THREADS
          value: '2'
        - name: MKL_NUM_THREADS
          value: '2'
        - name: NUMBA_NUM_THREADS
          value: '2'
        envFrom:
        - configMapRef:
            name: equimt
        - secretRef:
            name: equimt-s3
        volumeMounts:
        - name: scratch
          mountPath: /tmp
        resources:
          limits:
            memory: 8Gi
          requests:
            cpu: '2'
            ephemeral-storage: 20Gi
            memory: 8Gi
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop:
            - ALL
      inputs:
        parameters:
        - name: task
        - name: variant
          value: ''
      metadata:
        annotations:
          workflows.argoproj.io/progress: 0/100
        labels:
          equimt/run: '{{workflow.name}}'
          equimt/stage: corpus-tokenize
          equimt/variant: '{{inputs.parameters.variant}}'
      retryStrategy:
        expression: (lastRetry.status == "Error" || lastRetry.exitCode in ["-1", "75",
          "137", "143", "255"] || lastRetry.message contains "node shutdown" || lastRetry.message
          contains "low on resource") && not (lastRetry.message contains "OOMKilled"
          || lastRetry.message contains "Usage of EmptyDir" || lastRetry.message contains
          "shutdown with strategy" || lastRetry.message contains "longer than the
          specified deadline")
        limit: 10
        retryPolicy: Always
        backoff:
          cap: 5m
          duration: 10s
          factor: 2
    - name: embeddings-train
      volumes:
      - name: scratch
        emptyDir:
          sizeLimit: 20Gi
      container:
        image: localhost/equimt/embeddings:0.1.0
        terminationMessagePolicy: FallbackToLogsOnError
        args:
        - --store={{workflow.parameters.store}}
        - --run={{workflow.name}}
        - --threads=2
        - --task={{inputs.parameters.task}}
        command:
        - python
        - -P
        - -m
        - equimt_embeddings
        env:
        - name: HOME
          value: /tmp
        - name: TMPDIR
          value: /tmp
        - name: MALLOC_MMAP_THRESHOLD_
          value: '1073741824'
        - name: MALLOC_TRIM_THRESHOLD_
          value: '1073741824'
        - name: GLIBC_TUNABLES
          value: glibc.malloc.tcache_count=0:glibc.malloc.mxfast=0
        - name: OMP_NUM_THREADS
          value: '2'
        - name: OPENBLAS_NUM_THREADS
          value: '2'
        - name: MKL_NUM_THREADS
          value: '2'
        - name: NUMBA_NUM_THREADS
          value: '2'
        envFrom:
        - configMapRef:
            name: equimt
        - secretRef:
            name: equimt-s3
        volumeMounts:
        - name: scratch
          mountPath: /tmp
        resources:
          limits:
            memory: 8Gi
          requests:
            cpu: '2'
            ephemeral-storage: 20Gi
            memory: 8Gi
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop:
            - ALL
      inputs:
        parameters:
        - name: task
        - name: variant
          value: ''
      metadata:
        annotations:
          workflows.argoproj.io/progress: 0/100
        labels:
          equimt/run: '{{workflow.name}}'
          equimt/stage: embeddings-train
          equimt/variant: '{{inputs.parameters.variant}}'
      retryStrategy:
        expression: (lastRetry.status == "Error" || lastRetry.exitCode in ["-1", "75",
          "137", "143", "255"] || lastRetry.message contains "node shutdown" || lastRetry.message
          contains "low on resource") && not (lastRetry.message contains "OOMKilled"
          || lastRetry.message contains "Usage of EmptyDir" || lastRetry.message contains
          "shutdown with strategy" || lastRetry.message contains "longer than the
          specified deadline")
        limit: 10
        retryPolicy: Always
        backoff:
          cap: 5m
          duration: 10s
          factor: 2
    - name: evaluate-vectors
      volumes:
      - name: scratch
        emptyDir:
          sizeLimit: 20Gi
      container:
        image: localhost/equimt/evaluate:0.1.0
        terminationMessagePolicy: FallbackToLogsOnError
        args:
        - --store={{workflow.parameters.store}}
        - --run={{workflow.name}}
        - --threads=2
        - --task={{inputs.parameters.task}}
        command:
        - python
        - -P
        - -m
        - equimt_evaluate
        env:
        - name: HOME
          value: /tmp
        - name: TMPDIR
          value: /tmp
        - name: MALLOC_MMAP_THRESHOLD_
          value: '1073741824'
        - name: MALLOC_TRIM_THRESHOLD_
          value: '1073741824'
        - name: GLIBC_TUNABLES
          value: glibc.malloc.tcache_count=0:glibc.malloc.mxfast=0
        - name: OMP_NUM_THREADS
          value: '2'
        - name: OPENBLAS_NUM_THREADS
          value: '2'
        - name: MKL_NUM_THREADS
          value: '2'
        - name: NUMBA_NUM_THREADS
          value: '2'
        envFrom:
        - configMapRef:
            name: equimt
        - secretRef:
            name: equimt-s3
        volumeMounts:
        - name: scratch
          mountPath: /tmp
        resources:
          limits:
            memory: 8Gi
          requests:
            cpu: '2'
            ephemeral-storage: 20Gi
            memory: 8Gi
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop:
            - ALL
      inputs:
        parameters:
        - name: task
        - name: variant
          value: ''
      metadata:
        annotations:
          workflows.argoproj.io/progress: 0/100
        labels:
          equimt/run: '{{workflow.name}}'
          equimt/stage: evaluate-vectors
          equimt/variant: '{{inputs.parameters.variant}}'
      retryStrategy:
        expression: (lastRetry.status == "Error" || lastRetry.exitCode in ["-1", "75",
          "137", "143", "255"] || lastRetry.message contains "node shutdown" || lastRetry.message
          contains "low on resource") && not (lastRetry.message contains "OOMKilled"
          || lastRetry.message contains "Usage of EmptyDir" || lastRetry.message contains
          "shutdown with strategy" || lastRetry.message contains "longer than the
          specified deadline")
        limit: 10
        retryPolicy: Always
        backoff:
          cap: 5m
          duration: 10s
          factor: 2
    - name: nmt-train-4gpu
      tolerations:
      - effect: NoSchedule
        key: nvidia.com/gpu
        operator: Exists
      volumes:
      - name: scratch
        emptyDir:
          sizeLimit: 100Gi
      - name: shared-memory
        emptyDir:
          medium: Memory
          sizeLimit: 8Gi
      container:
        image: localhost/equimt/nmt-train:0.1.0
        terminationMessagePolicy: FallbackToLogsOnError
        args:
        - --store={{workflow.parameters.store}}
        - --run={{workflow.name}}
        - --threads=8
        - --task={{inputs.parameters.task}}
        command:
        - python
        - -P
        - -m
        - equimt_nmt
        env:
        - name: HOME
          value: /tmp
        - name: TMPDIR
          value: /tmp
        - name: MALLOC_MMAP_THRESHOLD_
          value: '1073741824'
        - name: MALLOC_TRIM_THRESHOLD_
          value: '1073741824'
        - name: GLIBC_TUNABLES
          value: glibc.malloc.tcache_count=0:glibc.malloc.mxfast=0
        - name: OMP_NUM_THREADS
          value: '8'
        - name: OPENBLAS_NUM_THREADS
          value: '8'
        - name: MKL_NUM_THREADS
          value: '8'
        - name: NUMBA_NUM_THREADS
          value: '8'
        envFrom:
        - configMapRef:
            name: equimt
        - secretRef:
            name: equimt-s3
        volumeMounts:
        - name: scratch
          mountPath: /tmp
        - name: shared-memory
          mountPath: /dev/shm
        resources:
          limits:
            memory: 64Gi
            nvidia.com/gpu: '4'
          requests:
            cpu: '8'
            ephemeral-storage: 100Gi
            memory: 64Gi
            nvidia.com/gpu: '4'
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop:
            - ALL
      inputs:
        parameters:
        - name: task
        - name: variant
          value: ''
      metadata:
        annotations:
          workflows.argoproj.io/progress: 0/100
        labels:
          equimt/run: '{{workflow.name}}'
          equimt/stage: nmt-train
          equimt/variant: '{{inputs.parameters.variant}}'
      retryStrategy:
        expression: (lastRetry.status == "Error" || lastRetry.exitCode in ["-1", "75",
          "137", "143", "255"] || lastRetry.message contains "node shutdown" || lastRetry.message
          contains "low on resource") && not (lastRetry.message contains "OOMKilled"
          || lastRetry.message contains "Usage of EmptyDir" || lastRetry.message contains
          "shutdown with strategy" || lastRetry.message contains "longer than the
          specified deadline")
        limit: 10
        retryPolicy: Always
        backoff:
          cap: 5m
          duration: 10s
          factor: 2
    - name: lookup
      activeDeadlineSeconds: 10800
      volumes:
      - name: scratch
        emptyDir:
          sizeLimit: 1Gi
      container:
        image: localhost/equimt/workflows:0.1.0
        terminationMessagePolicy: FallbackToLogsOnError
        args:
        - --store={{workflow.parameters.store}}
        - --run={{workflow.name}}
        - --answer=/tmp/work
        - --task={{inputs.parameters.task}}
        command:
        - python
        - -P
        - -m
        - equimt.cluster
        - lookup
        env:
        - name: HOME
          value: /tmp
        - name: TMPDIR
          value: /tmp
        - name: MALLOC_MMAP_THRESHOLD_
          value: '1073741824'
        - name: MALLOC_TRIM_THRESHOLD_
          value: '1073741824'
        - name: GLIBC_TUNABLES
          value: glibc.malloc.tcache_count=0:glibc.malloc.mxfast=0
        - name: OMP_NUM_THREADS
          value: '1'
        - name: OPENBLAS_NUM_THREADS
          value: '1'
        - name: MKL_NUM_THREADS
          value: '1'
        - name: NUMBA_NUM_THREADS
          value: '1'
        envFrom:
        - configMapRef:
            name: equimt
        - secretRef:
            name: equimt-s3
        volumeMounts:
        - name: scratch
          mountPath: /tmp
        resources:
          limits:
            memory: 1Gi
          requests:
            cpu: '1'
            ephemeral-storage: 1Gi
            memory: 1Gi
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop:
            - ALL
      inputs:
        parameters:
        - name: task
        - name: variant
          value: ''
      metadata:
        labels:
          equimt/run: '{{workflow.name}}'
          equimt/stage: lookup
          equimt/variant: '{{inputs.parameters.variant}}'
      outputs:
        parameters:
        - name: work
          valueFrom:
            path: /tmp/work
      retryStrategy:
        expression: (lastRetry.status == "Error" || lastRetry.exitCode in ["-1", "75",
          "137", "143", "255"] || lastRetry.message contains "node shutdown" || lastRetry.message
          contains "low on resource") && not (lastRetry.message contains "OOMKilled"
          || lastRetry.message contains "Usage of EmptyDir" || lastRetry.message contains
          "shutdown with strategy" || lastRetry.message contains "longer than the
          specified deadline")
        limit: 10
        retryPolicy: Always
        backoff:
          cap: 5m
          duration: 10s
          factor: 2
    - name: nmt-translate
      volumes:
      - name: scratch
        emptyDir:
          sizeLimit: 20Gi
      container:
        image: localhost/equimt/nmt-train:0.1.0
        terminationMessagePolicy: FallbackToLogsOnError
        args:
        - --store={{workflow.parameters.store}}
        - --run={{workflow.name}}
        - --threads=2
        - --task={{inputs.parameters.task}}
        command:
        - python
        - -P
        - -m
        - equimt_nmt
        env:
        - name: HOME
          value: /tmp
        - name: TMPDIR
          value: /tmp
        - name: MALLOC_MMAP_THRESHOLD_
          value: '1073741824'
        - name: MALLOC_TRIM_THRESHOLD_
          value: '1073741824'
        - name: GLIBC_TUNABLES
          value: glibc.malloc.tcache_count=0:glibc.malloc.mxfast=0
        - name: OMP_NUM_THREADS
          value: '2'
        - name: OPENBLAS_NUM_THREADS
          value: '2'
        - name: MKL_NUM_THREADS
          value: '2'
        - name: NUMBA_NUM_THREADS
          value: '2'
        envFrom:
        - configMapRef:
            name: equimt
        - secretRef:
            name: equimt-s3
        volumeMounts:
        - name: scratch
          mountPath: /tmp
        resources:
          limits:
            memory: 8Gi
          requests:
            cpu: '2'
            ephemeral-storage: 20Gi
            memory: 8Gi
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop:
            - ALL
      inputs:
        parameters:
        - name: task
        - name: variant
          value: ''
      metadata:
        annotations:
          workflows.argoproj.io/progress: 0/100
        labels:
          equimt/run: '{{workflow.name}}'
          equimt/stage: nmt-translate
          equimt/variant: '{{inputs.parameters.variant}}'
      retryStrategy:
        expression: (lastRetry.status == "Error" || lastRetry.exitCode in ["-1", "75",
          "137", "143", "255"] || lastRetry.message contains "node shutdown" || lastRetry.message
          contains "low on resource") && not (lastRetry.message contains "OOMKilled"
          || lastRetry.message contains "Usage of EmptyDir" || lastRetry.message contains
          "shutdown with strategy" || lastRetry.message contains "longer than the
          specified deadline")
        limit: 10
        retryPolicy: Always
        backoff:
          cap: 5m
          duration: 10s
          factor: 2
    - name: evaluate-system
      volumes:
      - name: scratch
        emptyDir:
          sizeLimit: 20Gi
      container:
        image: localhost/equimt/evaluate:0.1.0
        terminationMessagePolicy: FallbackToLogsOnError
        args:
        - --store={{workflow.parameters.store}}
        - --run={{workflow.name}}
        - --threads=2
        - --task={{inputs.parameters.task}}
        command:
        - python
        - -P
        - -m
        - equimt_evaluate
        env:
        - name: HOME
          value: /tmp
        - name: TMPDIR
          value: /tmp
        - name: MALLOC_MMAP_THRESHOLD_
          value: '1073741824'
        - name: MALLOC_TRIM_THRESHOLD_
          value: '1073741824'
        - name: GLIBC_TUNABLES
          value: glibc.malloc.tcache_count=0:glibc.malloc.mxfast=0
        - name: OMP_NUM_THREADS
          value: '2'
        - name: OPENBLAS_NUM_THREADS
          value: '2'
        - name: MKL_NUM_THREADS
          value: '2'
        - name: NUMBA_NUM_THREADS
          value: '2'
        envFrom:
        - configMapRef:
            name: equimt
        - secretRef:
            name: equimt-s3
        volumeMounts:
        - name: scratch
          mountPath: /tmp
        resources:
          limits:
            memory: 8Gi
          requests:
            cpu: '2'
            ephemeral-storage: 20Gi
            memory: 8Gi
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop:
            - ALL
      inputs:
        parameters:
        - name: task
        - name: variant
          value: ''
      metadata:
        annotations:
          workflows.argoproj.io/progress: 0/100
        labels:
          equimt/run: '{{workflow.name}}'
          equimt/stage: evaluate-system
          equimt/variant: '{{inputs.parameters.variant}}'
      retryStrategy:
        expression: (lastRetry.status == "Error" || lastRetry.exitCode in ["-1", "75",
          "137", "143", "255"] || lastRetry.message contains "node shutdown" || lastRetry.message
          contains "low on resource") && not (lastRetry.message contains "OOMKilled"
          || lastRetry.message contains "Usage of EmptyDir" || lastRetry.message contains
          "shutdown with strategy" || lastRetry.message contains "longer than the
          specified deadline")
        limit: 10
        retryPolicy: Always
        backoff:
          cap: 5m
          duration: 10s
          factor: 2
    - name: nmt-rescore
      volumes:
      - name: scratch
        emptyDir:
          sizeLimit: 20Gi
      container:
        image: localhost/equimt/nmt-train:0.1.0
        terminationMessagePolicy: FallbackToLogsOnError
        args:
        - --store={{workflow.parameters.store}}
        - --run={{workflow.name}}
        - --threads=2
        - --task={{inputs.parameters.task}}
        command:
        - python
        - -P
        - -m
        - equimt_nmt
        env:
        - name: HOME
          value: /tmp
        - name: TMPDIR
          value: /tmp
        - name: MALLOC_MMAP_THRESHOLD_
          value: '1073741824'
        - name: MALLOC_TRIM_THRESHOLD_
          value: '1073741824'
        - name: GLIBC_TUNABLES
          value: glibc.malloc.tcache_count=0:glibc.malloc.mxfast=0
        - name: OMP_NUM_THREADS
          value: '2'
        - name: OPENBLAS_NUM_THREADS
          value: '2'
        - name: MKL_NUM_THREADS
          value: '2'
        - name: NUMBA_NUM_THREADS
          value: '2'
        envFrom:
        - configMapRef:
            name: equimt
        - secretRef:
            name: equimt-s3
        volumeMounts:
        - name: scratch
          mountPath: /tmp
        resources:
          limits:
            memory: 8Gi
          requests:
            cpu: '2'
            ephemeral-storage: 20Gi
            memory: 8Gi
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop:
            - ALL
      inputs:
        parameters:
        - name: task
        - name: variant
          value: ''
      metadata:
        annotations:
          workflows.argoproj.io/progress: 0/100
        labels:
          equimt/run: '{{workflow.name}}'
          equimt/stage: nmt-rescore
          equimt/variant: '{{inputs.parameters.variant}}'
      retryStrategy:
        expression: (lastRetry.status == "Error" || lastRetry.exitCode in ["-1", "75",
          "137", "143", "255"] || lastRetry.message contains "node shutdown" || lastRetry.message
          contains "low on resource") && not (lastRetry.message contains "OOMKilled"
          || lastRetry.message contains "Usage of EmptyDir" || lastRetry.message contains
          "shutdown with strategy" || lastRetry.message contains "longer than the
          specified deadline")
        limit: 10
        retryPolicy: Always
        backoff:
          cap: 5m
          duration: 10s
          factor: 2
    - name: debias-repair
      volumes:
      - name: scratch
        emptyDir:
          sizeLimit: 20Gi
      container:
        image: localhost/equimt/debias:0.1.0
        terminationMessagePolicy: FallbackToLogsOnError
        args:
        - --store={{workflow.parameters.store}}
        - --run={{workflow.name}}
        - --threads=2
        - --task={{inputs.parameters.task}}
        command:
        - python
        - -P
        - -m
        - equimt_debias
        env:
        - name: HOME
          value: /tmp
        - name: TMPDIR
          value: /tmp
        - name: MALLOC_MMAP_THRESHOLD_
          value: '1073741824'
        - name: MALLOC_TRIM_THRESHOLD_
          value: '1073741824'
        - name: GLIBC_TUNABLES
          value: glibc.malloc.tcache_count=0:glibc.malloc.mxfast=0
        - name: OMP_NUM_THREADS
          value: '2'
        - name: OPENBLAS_NUM_THREADS
          value: '2'
        - name: MKL_NUM_THREADS
          value: '2'
        - name: NUMBA_NUM_THREADS
          value: '2'
        envFrom:
        - configMapRef:
            name: equimt
        - secretRef:
            name: equimt-s3
        volumeMounts:
        - name: scratch
          mountPath: /tmp
        resources:
          limits:
            memory: 8Gi
          requests:
            cpu: '2'
            ephemeral-storage: 20Gi
            memory: 8Gi
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop:
            - ALL
      inputs:
        parameters:
        - name: task
        - name: variant
          value: ''
      metadata:
        annotations:
          workflows.argoproj.io/progress: 0/100
        labels:
          equimt/run: '{{workflow.name}}'
          equimt/stage: debias-repair
          equimt/variant: '{{inputs.parameters.variant}}'
      retryStrategy:
        expression: (lastRetry.status == "Error" || lastRetry.exitCode in ["-1", "75",
          "137", "143", "255"] || lastRetry.message contains "node shutdown" || lastRetry.message
          contains "low on resource") && not (lastRetry.message contains "OOMKilled"
          || lastRetry.message contains "Usage of EmptyDir" || lastRetry.message contains
          "shutdown with strategy" || lastRetry.message contains "longer than the
          specified deadline")
        limit: 10
        retryPolicy: Always
        backoff:
          cap: 5m
          duration: 10s
          factor: 2
    - name: evaluate-gate
      volumes:
      - name: scratch
        emptyDir:
          sizeLimit: 20Gi
      container:
        image: localhost/equimt/evaluate:0.1.0
        terminationMessagePolicy: FallbackToLogsOnError
        args:
        - --store={{workflow.parameters.store}}
        - --run={{workflow.name}}
        - --threads=2
        - --task={{inputs.parameters.task}}
        command:
        - python
        - -P
        - -m
        - equimt_evaluate
        env:
        - name: HOME
          value: /tmp
        - name: TMPDIR
          value: /tmp
        - name: MALLOC_MMAP_THRESHOLD_
          value: '1073741824'
        - name: MALLOC_TRIM_THRESHOLD_
          value: '1073741824'
        - name: GLIBC_TUNABLES
          value: glibc.malloc.tcache_count=0:glibc.malloc.mxfast=0
        - name: OMP_NUM_THREADS
          value: '2'
        - name: OPENBLAS_NUM_THREADS
          value: '2'
        - name: MKL_NUM_THREADS
          value: '2'
        - name: NUMBA_NUM_THREADS
          value: '2'
        envFrom:
        - configMapRef:
            name: equimt
        - secretRef:
            name: equimt-s3
        volumeMounts:
        - name: scratch
          mountPath: /tmp
        resources:
          limits:
            memory: 8Gi
          requests:
            cpu: '2'
            ephemeral-storage: 20Gi
            memory: 8Gi
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop:
            - ALL
      inputs:
        parameters:
        - name: task
        - name: variant
          value: ''
      metadata:
        annotations:
          workflows.argoproj.io/progress: 0/100
        labels:
          equimt/run: '{{workflow.name}}'
          equimt/stage: evaluate-gate
          equimt/variant: '{{inputs.parameters.variant}}'
      retryStrategy:
        expression: (lastRetry.status == "Error" || lastRetry.exitCode in ["-1", "75",
          "137", "143", "255"] || lastRetry.message contains "node shutdown" || lastRetry.message
          contains "low on resource") && not (lastRetry.message contains "OOMKilled"
          || lastRetry.message contains "Usage of EmptyDir" || lastRetry.message contains
          "shutdown with strategy" || lastRetry.message contains "longer than the
          specified deadline")
        limit: 10
        retryPolicy: Always
        backoff:
          cap: 5m
          duration: 10s
          factor: 2
    - name: evaluate-report
      volumes:
      - name: scratch
        emptyDir:
          sizeLimit: 20Gi
      container:
        image: localhost/equimt/evaluate:0.1.0
        terminationMessagePolicy: FallbackToLogsOnError
        args:
        - --store={{workflow.parameters.store}}
        - --run={{workflow.name}}
        - --threads=2
        - --task={{inputs.parameters.task}}
        command:
        - python
        - -P
        - -m
        - equimt_evaluate
        env:
        - name: HOME
          value: /tmp
        - name: TMPDIR
          value: /tmp
        - name: MALLOC_MMAP_THRESHOLD_
          value: '1073741824'
        - name: MALLOC_TRIM_THRESHOLD_
          value: '1073741824'
        - name: GLIBC_TUNABLES
          value: glibc.malloc.tcache_count=0:glibc.malloc.mxfast=0
        - name: OMP_NUM_THREADS
          value: '2'
        - name: OPENBLAS_NUM_THREADS
          value: '2'
        - name: MKL_NUM_THREADS
          value: '2'
        - name: NUMBA_NUM_THREADS
          value: '2'
        envFrom:
        - configMapRef:
            name: equimt
        - secretRef:
            name: equimt-s3
        volumeMounts:
        - name: scratch
          mountPath: /tmp
        resources:
          limits:
            memory: 8Gi
          requests:
            cpu: '2'
            ephemeral-storage: 20Gi
            memory: 8Gi
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop:
            - ALL
      inputs:
        parameters:
        - name: task
        - name: variant
          value: ''
      metadata:
        annotations:
          workflows.argoproj.io/progress: 0/100
        labels:
          equimt/run: '{{workflow.name}}'
          equimt/stage: evaluate-report
          equimt/variant: '{{inputs.parameters.variant}}'
      retryStrategy:
        expression: (lastRetry.status == "Error" || lastRetry.exitCode in ["-1", "75",
          "137", "143", "255"] || lastRetry.message contains "node shutdown" || lastRetry.message
          contains "low on resource") && not (lastRetry.message contains "OOMKilled"
          || lastRetry.message contains "Usage of EmptyDir" || lastRetry.message contains
          "shutdown with strategy" || lastRetry.message contains "longer than the
          specified deadline")
        limit: 10
        retryPolicy: Always
        backoff:
          cap: 5m
          duration: 10s
          factor: 2
    - name: finish
      activeDeadlineSeconds: 10800
      volumes:
      - name: scratch
        emptyDir:
          sizeLimit: 1Gi
      container:
        image: localhost/equimt/workflows:0.1.0
        terminationMessagePolicy: FallbackToLogsOnError
        args:
        - --store={{workflow.parameters.store}}
        - --run={{workflow.name}}
        - --scheduled
        command:
        - python
        - -P
        - -m
        - equimt.cluster
        - finish
        env:
        - name: HOME
          value: /tmp
        - name: TMPDIR
          value: /tmp
        - name: MALLOC_MMAP_THRESHOLD_
          value: '1073741824'
        - name: MALLOC_TRIM_THRESHOLD_
          value: '1073741824'
        - name: GLIBC_TUNABLES
          value: glibc.malloc.tcache_count=0:glibc.malloc.mxfast=0
        - name: OMP_NUM_THREADS
          value: '1'
        - name: OPENBLAS_NUM_THREADS
          value: '1'
        - name: MKL_NUM_THREADS
          value: '1'
        - name: NUMBA_NUM_THREADS
          value: '1'
        envFrom:
        - configMapRef:
            name: equimt
        - secretRef:
            name: equimt-s3
        volumeMounts:
        - name: scratch
          mountPath: /tmp
        resources:
          limits:
            memory: 1Gi
          requests:
            cpu: '1'
            ephemeral-storage: 1Gi
            memory: 1Gi
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop:
            - ALL
      metadata:
        labels:
          equimt/run: '{{workflow.name}}'
          equimt/stage: finish
      retryStrategy:
        expression: (lastRetry.status == "Error" || lastRetry.exitCode in ["-1", "75",
          "137", "143", "255"] || lastRetry.message contains "node shutdown" || lastRetry.message
          contains "low on resource") && not (lastRetry.message contains "OOMKilled"
          || lastRetry.message contains "Usage of EmptyDir" || lastRetry.message contains
          "shutdown with strategy" || lastRetry.message contains "longer than the
          specified deadline")
        limit: 10
        retryPolicy: Always
        backoff:
          cap: 5m
          duration: 10s
          factor: 2
    arguments:
      parameters:
      - name: store
        value: s3://equimt
    podMetadata:
      labels:
        app.kubernetes.io/name: equimt
        equimt/study: demo
    securityContext:
      fsGroup: 65532
      runAsGroup: 65532
      runAsNonRoot: true
      runAsUser: 65532
      seccompProfile:
        type: RuntimeDefault
    synchronization:
      mutexes:
      - name: equimt-demo
    ttlStrategy:
      secondsAfterCompletion: 1209600
    workflowMetadata:
      labels:
        app.kubernetes.io/name: equimt
        equimt/study: demo
