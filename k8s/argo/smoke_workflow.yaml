apiVersion: argoproj.io/v1alpha1
kind: Workflow
metadata:
  generateName: smoke-
  namespace: equimt
  labels:
    app.kubernetes.io/name: equimt
    equimt/study: smoke
spec:
  entrypoint: main
  onExit: finish
  podSpecPatch: '{"terminationGracePeriodSeconds": 600, "enableServiceLinks": false,
    "initContainers": [{"name": "init", "securityContext": {"allowPrivilegeEscalation":
    false, "capabilities": {"drop": ["ALL"]}}}], "containers": [{"name": "wait", "securityContext":
    {"allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]}}}]}'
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
      - name: corpus
        depends: generate && suite-occupations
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
      - name: embeddings-glove-en
        depends: tokenize
        template: embeddings-train
        arguments:
          parameters:
          - name: task
            value: embeddings/glove/en
      - name: embeddings-glove-es
        depends: tokenize
        template: embeddings-train
        arguments:
          parameters:
          - name: task
            value: embeddings/glove/es
      - name: embeddings-gn-glove-en
        depends: tokenize
        template: embeddings-train
        arguments:
          parameters:
          - name: task
            value: embeddings/gn-glove/en
      - name: embeddings-gn-glove-es
        depends: tokenize
        template: embeddings-train
        arguments:
          parameters:
          - name: task
            value: embeddings/gn-glove/es
      - name: debias-hard-glove-en
        depends: embeddings-glove-en
        template: debias-vectors
        arguments:
          parameters:
          - name: task
            value: debias/hard-glove/en
      - name: debias-hard-glove-es
        depends: embeddings-glove-es
        template: debias-vectors
        arguments:
          parameters:
          - name: task
            value: debias/hard-glove/es
      - name: measure-glove-en
        depends: embeddings-glove-en
        template: evaluate-vectors
        arguments:
          parameters:
          - name: task
            value: measure/glove/en
      - name: measure-glove-es
        depends: embeddings-glove-es
        template: evaluate-vectors
        arguments:
          parameters:
          - name: task
            value: measure/glove/es
      - name: measure-hard-glove-en
        depends: debias-hard-glove-en && embeddings-glove-en
        template: evaluate-vectors
        arguments:
          parameters:
          - name: task
            value: measure/hard-glove/en
      - name: measure-hard-glove-es
        depends: debias-hard-glove-es && embeddings-glove-es
        template: evaluate-vectors
        arguments:
          parameters:
          - name: task
            value: measure/hard-glove/es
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
      - name: train-none-1
        depends: tokenize
        template: nmt-train
        arguments:
          parameters:
          - name: task
            value: train/none/1
          - name: variant
            value: none
      - name: train-glove-1
        depends: tokenize && embeddings-glove-en && embeddings-glove-es
        template: nmt-train
        arguments:
          parameters:
          - name: task
            value: train/glove/1
          - name: variant
            value: glove
      - name: train-debiased-1
        depends: tokenize && debias-hard-glove-en && debias-hard-glove-es
        template: nmt-train
        arguments:
          parameters:
          - name: task
            value: train/debiased/1
          - name: variant
            value: debiased
      - name: train-debiased-enc-1
        depends: tokenize && debias-hard-glove-en
        template: nmt-train
        arguments:
          parameters:
          - name: task
            value: train/debiased-enc/1
          - name: variant
            value: debiased-enc
      - name: train-gn-glove-1
        depends: tokenize && embeddings-gn-glove-en && embeddings-gn-glove-es
        template: nmt-train
        arguments:
          parameters:
          - name: task
            value: train/gn-glove/1
          - name: variant
            value: gn-glove
      - name: train-gn-glove-enc-1
        depends: tokenize && embeddings-gn-glove-en
        template: nmt-train
        arguments:
          parameters:
          - name: task
            value: train/gn-glove-enc/1
          - name: variant
            value: gn-glove-enc
      - name: translate-none-1
        depends: train-none-1 && corpus && suite-occupations
        template: nmt-translate
        arguments:
          parameters:
          - name: task
            value: translate/none/1
          - name: variant
            value: none
      - name: translate-glove-1
        depends: train-glove-1 && corpus && suite-occupations
        template: nmt-translate
        arguments:
          parameters:
          - name: task
            value: translate/glove/1
          - name: variant
            value: glove
      - name: translate-debiased-1
        depends: train-debiased-1 && corpus && suite-occupations
        template: nmt-translate
        arguments:
          parameters:
          - name: task
            value: translate/debiased/1
          - name: variant
            value: debiased
      - name: translate-debiased-enc-1
        depends: train-debiased-enc-1 && corpus && suite-occupations
        template: nmt-translate
        arguments:
          parameters:
          - name: task
            value: translate/debiased-enc/1
          - name: variant
            value: debiased-enc
      - name: translate-gn-glove-1
        depends: train-gn-glove-1 && corpus && suite-occupations
        template: nmt-translate
        arguments:
          parameters:
          - name: task
            value: translate/gn-glove/1
          - name: variant
            value: gn-glove
      - name: translate-gn-glove-enc-1
        depends: train-gn-glove-enc-1 && corpus && suite-occupations
        template: nmt-translate
        arguments:
          parameters:
          - name: task
            value: translate/gn-glove-enc/1
          - name: variant
            value: gn-glove-enc
      - name: evaluate-none-1
        depends: translate-none-1 && corpus && suite-occupations
        template: evaluate-system
        arguments:
          parameters:
          - name: task
            value: evaluate/none/1
          - name: variant
            value: none
      - name: evaluate-glove-1
        depends: translate-glove-1 && corpus && suite-occupations
        template: evaluate-system
        arguments:
          parameters:
          - name: task
            value: evaluate/glove/1
          - name: variant
            value: glove
      - name: evaluate-debiased-1
        depends: translate-debiased-1 && corpus && suite-occupations
        template: evaluate-system
        arguments:
          parameters:
          - name: task
            value: evaluate/debiased/1
          - name: variant
            value: debiased
      - name: evaluate-debiased-enc-1
        depends: translate-debiased-enc-1 && corpus && suite-occupations
        template: evaluate-system
        arguments:
          parameters:
          - name: task
            value: evaluate/debiased-enc/1
          - name: variant
            value: debiased-enc
      - name: evaluate-gn-glove-1
        depends: translate-gn-glove-1 && corpus && suite-occupations
        template: evaluate-system
        arguments:
          parameters:
          - name: task
            value: evaluate/gn-glove/1
          - name: variant
            value: gn-glove
      - name: evaluate-gn-glove-enc-1
        depends: translate-gn-glove-enc-1 && corpus && suite-occupations
        template: evaluate-system
        arguments:
          parameters:
          - name: task
            value: evaluate/gn-glove-enc/1
          - name: variant
            value: gn-glove-enc
      - name: report
        depends: corpus && tokenize && (measure-glove-en.Succeeded || measure-glove-en.Skipped
          || measure-glove-en.Failed || measure-glove-en.Errored || measure-glove-en.Omitted)
          && (measure-glove-es.Succeeded || measure-glove-es.Skipped || measure-glove-es.Failed
          || measure-glove-es.Errored || measure-glove-es.Omitted) && (measure-hard-glove-en.Succeeded
          || measure-hard-glove-en.Skipped || measure-hard-glove-en.Failed || measure-hard-glove-en.Errored
          || measure-hard-glove-en.Omitted) && (measure-hard-glove-es.Succeeded ||
          measure-hard-glove-es.Skipped || measure-hard-glove-es.Failed || measure-hard-glove-es.Errored
          || measure-hard-glove-es.Omitted) && (measure-gn-glove-en.Succeeded || measure-gn-glove-en.Skipped
          || measure-gn-glove-en.Failed || measure-gn-glove-en.Errored || measure-gn-glove-en.Omitted)
          && (measure-gn-glove-es.Succeeded || measure-gn-glove-es.Skipped || measure-gn-glove-es.Failed
          || measure-gn-glove-es.Errored || measure-gn-glove-es.Omitted) && (evaluate-none-1.Succeeded
          || evaluate-none-1.Skipped || evaluate-none-1.Failed || evaluate-none-1.Errored
          || evaluate-none-1.Omitted) && (train-none-1.Succeeded || train-none-1.Skipped
          || train-none-1.Failed || train-none-1.Errored || train-none-1.Omitted)
          && (evaluate-glove-1.Succeeded || evaluate-glove-1.Skipped || evaluate-glove-1.Failed
          || evaluate-glove-1.Errored || evaluate-glove-1.Omitted) && (train-glove-1.Succeeded
          || train-glove-1.Skipped || train-glove-1.Failed || train-glove-1.Errored
          || train-glove-1.Omitted) && (evaluate-debiased-1.Succeeded || evaluate-debiased-1.Skipped
          || evaluate-debiased-1.Failed || evaluate-debiased-1.Errored || evaluate-debiased-1.Omitted)
          && (train-debiased-1.Succeeded || train-debiased-1.Skipped || train-debiased-1.Failed
          || train-debiased-1.Errored || train-debiased-1.Omitted) && (evaluate-debiased-enc-1.Succeeded
          || evaluate-debiased-enc-1.Skipped || evaluate-debiased-enc-1.Failed ||
          evaluate-debiased-enc-1.Errored || evaluate-debiased-enc-1.Omitted) && (train-debiased-enc-1.Succeeded
          || train-debiased-enc-1.Skipped || train-debiased-enc-1.Failed || train-debiased-enc-1.Errored
          || train-debiased-enc-1.Omitted) && (evaluate-gn-glove-1.Succeeded || evaluate-gn-glove-1.Skipped
          || evaluate-gn-glove-1.Failed || evaluate-gn-glove-1.Errored || evaluate-gn-glove-1.Omitted)
          && (train-gn-glove-1.Succeeded || train-gn-glove-1.Skipped || train-gn-glove-1.Failed
          || train-gn-glove-1.Errored || train-gn-glove-1.Omitted) && (evaluate-gn-glove-enc-1.Succeeded
          || evaluate-gn-glove-enc-1.Skipped || evaluate-gn-glove-enc-1.Failed ||
          evaluate-gn-glove-enc-1.Errored || evaluate-gn-glove-enc-1.Omitted) && (train-gn-glove-enc-1.Succeeded
          || train-gn-glove-enc-1.Skipped || train-gn-glove-enc-1.Failed || train-gn-glove-enc-1.Errored
          || train-gn-glove-enc-1.Omitted)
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
        sizeLimit: 1Gi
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
        value: '1'
      - name: OPENBLAS_NUM_THREADS
        value: '1'
      - name: MKL_NUM_THREADS
        value: '1'
      - name: NUMBA_NUM_THREADS
        value: '1'
      - name: EQUIMT_ORDER
        value: '{"study": {"name": "smoke", "source": "en", "target": "es", "corpus":
          {"max_words": 250, "max_ratio": 3.0, "deduplicate": true, "documents": false,
          "holdout": {"dev": 1000, "test": 2000, "seed": 1}, "train": [], "dev": null,
          "generate": {"pairs": 600, "held_out": 30, "skew": 0.9, "seed": 1}}, "tests":
          {}, "tokenizer": {"kind": "word", "source_vocabulary": 50000, "target_vocabulary":
          50000, "joint": false, "max_length": 100}, "embeddings": {"min_count": 1,
          "epochs": 3}, "word_lists": {}, "vector_scale": "standard", "engine": "torch",
          "model": {"kind": "transformer", "layers": 1, "width": 32, "feed_forward":
          64, "heads": 2, "bias": false, "tie_output": true}, "training": {"steps":
          40, "batch_tokens": 256, "optimizer": "muon", "learning_rate": 0.008, "muon_rate":
          0.015, "adam_beta2": 0.98, "weight_decay": 0.1, "schedule": "linear", "warmup":
          5, "initialization": "scaled", "dropout": 0.0, "attention_dropout": 0.0,
          "label_smoothing": 0.1, "validate_every": 20, "keep": "best", "patience":
          null}, "decoding": {"beam": 1, "length_penalty": 1.0, "precision": "int8"},
          "variants": {"none": {"vectors": null, "vector_files": null, "debias": null,
          "side": "both", "frozen": false, "scale": null, "from": null, "model": null,
          "augment": null, "adapt": null, "tags": [], "rescore": null, "repair": false,
          "apply_suggestions": false, "embeddings": {}, "training": {}, "decoding":
          {}, "optional": false}, "glove": {"vectors": "glove", "vector_files": null,
          "debias": null, "side": "both", "frozen": false, "scale": null, "from":
          null, "model": null, "augment": null, "adapt": null, "tags": [], "rescore":
          null, "repair": false, "apply_suggestions": false, "embeddings": {}, "training":
          {}, "decoding": {}, "optional": false}, "debiased": {"vectors": "glove",
          "vector_files": null, "debias": {"method": "hard"}, "side": "both", "frozen":
          false, "scale": null, "from": null, "model": null, "augment": null, "adapt":
          null, "tags": [], "rescore": null, "repair": false, "apply_suggestions":
          false, "embeddings": {}, "training": {}, "decoding": {}, "optional": false},
          "debiased-enc": {"vectors": "glove", "vector_files": null, "debias": {"method":
          "hard"}, "side": "encoder", "frozen": false, "scale": null, "from": null,
          "model": null, "augment": null, "adapt": null, "tags": [], "rescore": null,
          "repair": false, "apply_suggestions": false, "embeddings": {}, "training":
          {}, "decoding": {}, "optional": false}, "gn-glove": {"vectors": "gn-glove",
          "vector_files": null, "debias": null, "side": "both", "frozen": false, "scale":
          null, "from": null, "model": null, "augment": null, "adapt": null, "tags":
          [], "rescore": null, "repair": false, "apply_suggestions": false, "embeddings":
          {}, "training": {}, "decoding": {}, "optional": false}, "gn-glove-enc":
          {"vectors": "gn-glove", "vector_files": null, "debias": null, "side": "encoder",
          "frozen": false, "scale": null, "from": null, "model": null, "augment":
          null, "adapt": null, "tags": [], "rescore": null, "repair": false, "apply_suggestions":
          false, "embeddings": {}, "training": {}, "decoding": {}, "optional": false}},
          "seeds": [1], "suites": ["occupations"], "own_suites": {}, "report": {"baseline":
          null, "public_sets": false, "beside_paper": false}, "gate": null, "hardware":
          {"gpus": 0, "require_gpus": true, "cpu_ranks": 1, "precision": "auto", "pass_tokens":
          null, "gpu_step": "autograd", "checkpoint_seconds": 300.0, "memory_gb":
          4.0, "gpu_decoding": false}, "cluster": {"namespace": "equimt", "image_prefix":
          "localhost/equimt", "image_tag": null, "images": {}, "image_pull_secrets":
          [], "service_account": "equimt-runner", "secret": "equimt-s3", "config_map":
          "equimt", "pushgateway": null, "env": {}, "size": {"cpu": 1, "memory": "2Gi",
          "scratch": "1Gi"}, "gpu_size": {"cpu": null, "memory": null, "scratch":
          null}, "stages": {}, "node_selector": {}, "tolerations": [{"key": "nvidia.com/gpu",
          "value": null, "effect": "NoSchedule"}], "shared_memory": "8Gi", "retries":
          10, "parallelism": null, "tick_days": 6.0, "keep_days": 14}}, "scheduled":
          false, "watch": null, "tasks": "QlpoOTFBWSZTWediCLsAEyXbgEAAUAf/cAAKv///+mAQHAA+g+rfd3YpttLsdwlVtpLZWUmphqpUUUIstSCkYGBkGQAGI0GQyAwwMgyAAxGgyGQGDGqppoAAAAAAAQpCIomTTRPSZpqMmZqnqaAJqkiaaTKanpkwqeKgAB6JgpSRAJoymSnk0m1AbSaAdh7hDigEDCyywSwhTAwlSlVSJAJDCoSAQUNJUhBKQwiSxBCQQoyyEIQQyMssLCqBSrLCIxSyISEhCwjIgyIMMSwsEoShDLIS0UoSMMMoSsCSKRJAgKShUQsKyQC/iP0/wRgHyfpXtDnD5h8juLWx6WXO1g9P7fUwb3jofmPfQ+N6xNJT2u6zOkwbM4Ohhz0H2Dgwx9i26rQ4BqGhlIsHRomZqqul39l4reHMquXQ6ccB2Oh0MEZu9Bt3ZxDBeBb7ZmY21ftItltO1fCPZHFeJcDtAhmi8HHA0lJTRfNhmATeMSmC6qqqqb1G/U4ZhYHQ+F4HAl6qqqrYPqXAe46WNrLHEc7RB0gaENYss4ZFFFFFg6XWqqqrQJo7B6F2Lsg/2vleg0H8nxOq3rzOycmT+a97vdq61XQ4ObSe1hg9L5DPQJfuXsMPCwHug9JT3jUF5W9NHzLfH8zfRL1DFVxMnE2njS13WVo68VrYfTS0x5Yua4VlNzConjgom3SDcTIVVAFEBJIoZk9Tt0VSJsPavnqqqq2OLrFH3T4gPUtTXjvrM2JvTKdp9VS/thhipmQYwhiyRYsiYWVfssGlgAJFGVJgmVSlCBgoGGRIUJGslRDCEUCGiRGWAUCCQQpoVYZYYFhlgxU/C6DP1ruv/UOy81sv31W5u+S/uOUPQ7Q4dY8DhLmDn3prteB2PB3BwNaYej0XwYeV4oH8G18MsHrCOcpbV2N65trfmuJo6H/Zqu1lYwRmIyhnbEV0XOuW+LhsWy6FwnyHB+vXgbNaFA8ZFbNCh2Q62PjWDm0x3sSnFvqYVwcTUOxm/XK0hL612vsDf1CVD8PL7qqoiqqqgz8l1A0JUVVRFVVr8pd/AYIdTV3leZ2sLuZS9q1NB0vlZM/fadqIEIQgstwpot1XoYEUBgMYEQBVmZFmZFmZBoq/Txhoq1rBQ8kbKt7zYxDUbKt73o2Vb3mwiaKCJvCMcKucxR4nBmHwH1fovsWNHvrVPqyvsW7yxpXkyi57H2YObg5rk5m1pOiZWWT5rmJ2i2jKNzK/eTVkv8zDksou5hdjDK6V3tqw7mlfY8quh+zSvkCl0qfrPz5rfDvqbbV7n1PzXh9L1rStGq1K+TdcK+5sX6ttzR/VxLdwj+9f2X6V2rDm6c19/41yXoufSvuuTs6sHXavQda7G6+ScHCltQ86u5JwnpVh/kfydiP9yJxrcTrXpXoNxNvStiekjseLynM6mfxf8Gpodqu5udC8q7KayT8OKRdVujauxxWe6u5pHx4a3F5EREREREXtXyCjs/8uAuxzu9FPWXY6HlW6t6sMlWV8GK/qvZqskaXfY3PRPV400TX7n0Jp0rZHRWxV0NJeZzOpwupX9frm2TxXE6laYsWTym6Vc3ojxNjwzLeOipczcm9YwZTJYpnh8DlLjXSuKGL2xzdqPwjVajtS5DUu9bHvKtrwl0rRwczuc3Sd9VbpoHr/EPf8FpSzuzUBfzgtpPYH9PgkQQe8bMobK2rieK0tiw1WOlYW6PY2qt1j1XKuFsatjG3Rv8LvjBiiAIl0gbF4ucmqKaKKKLQ0ow4mDBirtlaL2rZxdB+Ve5rsZT7SuIXKcTR3ndKuDX3pZF95o8pVnU63Sl+TPVOK/J0U0uMnbi8FzPkfNV7G+o+hMXqX5X2rIvc3vmMPF7K9RO87mXtWpiuk4WNjRVqnrdDxHixW1XvP0epV8LpXlGJ29V2ebbuXzdlstVgeVksGq4j5+hHResfCvRLK92upPquVDDAsjSSFEwK1/dEE2p0PzN61WyPVQzR9qGi854XkdV9K8Lzoiom++RoqqqqqqpKYKimmoKiuDodRCsIeQfiOHFeUxVXnMLK/RgjDeuqYaTLUyYbVWrZeDY8HvC17Pgq3mj0q5p+jiPU/U+K2PUq9Cr6W9fMJzX8HhX0dPZMmCyvKpmFiOyXdJ8MrFu9pZIW67lj3l12ldDRiq8zFdr/SO0lPK2TBNWolzXBeV1imLEZLpFcDVZQ611qaNrmwrc4S56FvsfFsfU+D93SuLhXHaucDKGj5KTRJdOS9BzW9dTstltXU0dDS2GyGKNKu08r4N7dOTFPsrqvOpuVbxwbjrJhN05aWxNtF8ZdajaVurfCTc6xXe6VsGQnU1VquhhgZZGGp6zeltKbGJVhYp2LDUltOKdY+ldCrkcGTJgrjI7zdusl+eo3/OB2XB9jr1pZ8p831V9KfCu0/tcTe2E6XrPQ+I+xNGEnafHyVZLaitq7HWPskryO+Hw96yXWfosJvB0bHNd6/pXJ1PWpyV9XykyuSk0d3dhfSHmsG1xZKNkaPm1czov1OuniOJymxqbJK8T8zpwlqpi+5+CrkHJh+Jg7TKy6zih9pgbrUrMvSnmLg5ZZRimqc0808drD94nSZOtW65VpHwvKu7RblXeuzQOQW1DVZXI0anrnsdFga2XZq1WqtRmWsthtcXU3TeepwLytq2XOOdfFameh0vE7dF5TK99+Zl4OJtNV18Teh8D1DsegdDuHQHHaPgd4PQ9YGD2WxikIE0oR1aG1x0HDZwezYMsMtzKu89fvJxPwlbTgW6WWIayhsA61pcHmXFItm4scZ8xpX0sV+6fiu05mI3kvjL9p2mq3WDJdtbLhonRZtyR4tuCyvHsvutWary+C8u9h7qycGmh81quOOeLOLmtpzTJqudYmqcm6+DIanCuhV5TDH8Mopp5qvTArJMNJ/BibW6ukype09q6pTzr4MO+53q7GcnU+54KtK6mxJoeJqmisFn9J96dSvbIvwm5oyDc3lslYsRyH6BYu3VxrZdNLbFNmzxYdCrbY+jaeKaqWZ9viqcTrP/wtI/dfg8Kq9L2XwlpG9sLiV4lNBlZJ0LK1Q2u8eawTK3UmUvkMQ2rvQ9zTgtq3i0y3TmtGHD2rCarVcadcPC3rqr4g6jKn4Iqn6yi0Av/APXIfRLEzIMHzocdSfv/A/aPzDm+DhypzOh2AULTdDkbUMlDVuAwYd52Ohf9QgcG1mCBf/F3JFOFCQ52IIuw=="}'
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
          memory: 2Gi
        requests:
          cpu: '1'
          ephemeral-storage: 1Gi
          memory: 2Gi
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
        "shutdown with strategy" || lastRetry.message contains "longer than the specified
        deadline")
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
        sizeLimit: 1Gi
    container:
      image: localhost/equimt/corpus:0.1.0
      terminationMessagePolicy: FallbackToLogsOnError
      args:
      - --store={{workflow.parameters.store}}
      - --run={{workflow.name}}
      - --threads=1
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
          memory: 2Gi
        requests:
          cpu: '1'
          ephemeral-storage: 1Gi
          memory: 2Gi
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
        "shutdown with strategy" || lastRetry.message contains "longer than the specified
        deadline")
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
        sizeLimit: 1Gi
    container:
      image: localhost/equimt/evaluate:0.1.0
      terminationMessagePolicy: FallbackToLogsOnError
      args:
      - --store={{workflow.parameters.store}}
      - --run={{workflow.name}}
      - --threads=1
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
          memory: 2Gi
        requests:
          cpu: '1'
          ephemeral-storage: 1Gi
          memory: 2Gi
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
        "shutdown with strategy" || lastRetry.message contains "longer than the specified
        deadline")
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
        sizeLimit: 1Gi
    container:
      image: localhost/equimt/corpus:0.1.0
      terminationMessagePolicy: FallbackToLogsOnError
      args:
      - --store={{workflow.parameters.store}}
      - --run={{workflow.name}}
      - --threads=1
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
          memory: 2Gi
        requests:
          cpu: '1'
          ephemeral-storage: 1Gi
          memory: 2Gi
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
        "shutdown with strategy" || lastRetry.message contains "longer than the specified
        deadline")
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
        sizeLimit: 1Gi
    container:
      image: localhost/equimt/corpus:0.1.0
      terminationMessagePolicy: FallbackToLogsOnError
      args:
      - --store={{workflow.parameters.store}}
      - --run={{workflow.name}}
      - --threads=1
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
          memory: 2Gi
        requests:
          cpu: '1'
          ephemeral-storage: 1Gi
          memory: 2Gi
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
        "shutdown with strategy" || lastRetry.message contains "longer than the specified
        deadline")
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
        sizeLimit: 1Gi
    container:
      image: localhost/equimt/embeddings:0.1.0
      terminationMessagePolicy: FallbackToLogsOnError
      args:
      - --store={{workflow.parameters.store}}
      - --run={{workflow.name}}
      - --threads=1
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
          memory: 2Gi
        requests:
          cpu: '1'
          ephemeral-storage: 1Gi
          memory: 2Gi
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
        "shutdown with strategy" || lastRetry.message contains "longer than the specified
        deadline")
      limit: 10
      retryPolicy: Always
      backoff:
        cap: 5m
        duration: 10s
        factor: 2
  - name: debias-vectors
    volumes:
    - name: scratch
      emptyDir:
        sizeLimit: 1Gi
    container:
      image: localhost/equimt/debias:0.1.0
      terminationMessagePolicy: FallbackToLogsOnError
      args:
      - --store={{workflow.parameters.store}}
      - --run={{workflow.name}}
      - --threads=1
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
          memory: 2Gi
        requests:
          cpu: '1'
          ephemeral-storage: 1Gi
          memory: 2Gi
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
        equimt/stage: debias-vectors
        equimt/variant: '{{inputs.parameters.variant}}'
    retryStrategy:
      expression: (lastRetry.status == "Error" || lastRetry.exitCode in ["-1", "75",
        "137", "143", "255"] || lastRetry.message contains "node shutdown" || lastRetry.message
        contains "low on resource") && not (lastRetry.message contains "OOMKilled"
        || lastRetry.message contains "Usage of EmptyDir" || lastRetry.message contains
        "shutdown with strategy" || lastRetry.message contains "longer than the specified
        deadline")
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
        sizeLimit: 1Gi
    container:
      image: localhost/equimt/evaluate:0.1.0
      terminationMessagePolicy: FallbackToLogsOnError
      args:
      - --store={{workflow.parameters.store}}
      - --run={{workflow.name}}
      - --threads=1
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
          memory: 2Gi
        requests:
          cpu: '1'
          ephemeral-storage: 1Gi
          memory: 2Gi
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
        "shutdown with strategy" || lastRetry.message contains "longer than the specified
        deadline")
      limit: 10
      retryPolicy: Always
      backoff:
        cap: 5m
        duration: 10s
        factor: 2
  - name: nmt-train
    volumes:
    - name: scratch
      emptyDir:
        sizeLimit: 1Gi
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
      - --threads=1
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
      - name: shared-memory
        mountPath: /dev/shm
      resources:
        limits:
          memory: 2Gi
        requests:
          cpu: '1'
          ephemeral-storage: 1Gi
          memory: 2Gi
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
        "shutdown with strategy" || lastRetry.message contains "longer than the specified
        deadline")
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
        sizeLimit: 1Gi
    container:
      image: localhost/equimt/nmt-train:0.1.0
      terminationMessagePolicy: FallbackToLogsOnError
      args:
      - --store={{workflow.parameters.store}}
      - --run={{workflow.name}}
      - --threads=1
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
          memory: 2Gi
        requests:
          cpu: '1'
          ephemeral-storage: 1Gi
          memory: 2Gi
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
        "shutdown with strategy" || lastRetry.message contains "longer than the specified
        deadline")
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
        sizeLimit: 1Gi
    container:
      image: localhost/equimt/evaluate:0.1.0
      terminationMessagePolicy: FallbackToLogsOnError
      args:
      - --store={{workflow.parameters.store}}
      - --run={{workflow.name}}
      - --threads=1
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
          memory: 2Gi
        requests:
          cpu: '1'
          ephemeral-storage: 1Gi
          memory: 2Gi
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
        "shutdown with strategy" || lastRetry.message contains "longer than the specified
        deadline")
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
        sizeLimit: 1Gi
    container:
      image: localhost/equimt/evaluate:0.1.0
      terminationMessagePolicy: FallbackToLogsOnError
      args:
      - --store={{workflow.parameters.store}}
      - --run={{workflow.name}}
      - --threads=1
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
          memory: 2Gi
        requests:
          cpu: '1'
          ephemeral-storage: 1Gi
          memory: 2Gi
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
        "shutdown with strategy" || lastRetry.message contains "longer than the specified
        deadline")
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
        "shutdown with strategy" || lastRetry.message contains "longer than the specified
        deadline")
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
      equimt/study: smoke
  securityContext:
    fsGroup: 65532
    runAsGroup: 65532
    runAsNonRoot: true
    runAsUser: 65532
    seccompProfile:
      type: RuntimeDefault
  ttlStrategy:
    secondsAfterCompletion: 1209600
