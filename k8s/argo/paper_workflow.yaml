apiVersion: argoproj.io/v1alpha1
kind: Workflow
metadata:
  generateName: paper-
  namespace: equimt
  labels:
    app.kubernetes.io/name: equimt
    equimt/study: paper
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
      - name: suite-occupations
        template: evaluate-suite
        arguments:
          parameters:
          - name: task
            value: suite/occupations
      - name: suite-occupations-bls
        template: evaluate-suite
        arguments:
          parameters:
          - name: task
            value: suite/occupations-bls
      - name: corpus
        depends: suite-occupations && suite-occupations-bls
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
      - name: lookup-train-none-1
        depends: tokenize
        template: lookup
        arguments:
          parameters:
          - name: task
            value: train/none/1
          - name: variant
            value: none
      - name: train-none-1
        depends: lookup-train-none-1
        template: nmt-train-4gpu
        when: '{{tasks.lookup-train-none-1.outputs.parameters.work}} == true'
        arguments:
          parameters:
          - name: task
            value: train/none/1
          - name: variant
            value: none
      - name: lookup-train-glove-1
        depends: tokenize && embeddings-glove-en && embeddings-glove-es
        template: lookup
        arguments:
          parameters:
          - name: task
            value: train/glove/1
          - name: variant
            value: glove
      - name: train-glove-1
        depends: lookup-train-glove-1
        template: nmt-train-4gpu
        when: '{{tasks.lookup-train-glove-1.outputs.parameters.work}} == true'
        arguments:
          parameters:
          - name: task
            value: train/glove/1
          - name: variant
            value: glove
      - name: lookup-train-debiased-1
        depends: tokenize && debias-hard-glove-en && debias-hard-glove-es
        template: lookup
        arguments:
          parameters:
          - name: task
            value: train/debiased/1
          - name: variant
            value: debiased
      - name: train-debiased-1
        depends: lookup-train-debiased-1
        template: nmt-train-4gpu
        when: '{{tasks.lookup-train-debiased-1.outputs.parameters.work}} == true'
        arguments:
          parameters:
          - name: task
            value: train/debiased/1
          - name: variant
            value: debiased
      - name: lookup-train-debiased-enc-1
        depends: tokenize && debias-hard-glove-en
        template: lookup
        arguments:
          parameters:
          - name: task
            value: train/debiased-enc/1
          - name: variant
            value: debiased-enc
      - name: train-debiased-enc-1
        depends: lookup-train-debiased-enc-1
        template: nmt-train-4gpu
        when: '{{tasks.lookup-train-debiased-enc-1.outputs.parameters.work}} == true'
        arguments:
          parameters:
          - name: task
            value: train/debiased-enc/1
          - name: variant
            value: debiased-enc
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
      - name: lookup-train-gn-glove-enc-1
        depends: tokenize && embeddings-gn-glove-en
        template: lookup
        arguments:
          parameters:
          - name: task
            value: train/gn-glove-enc/1
          - name: variant
            value: gn-glove-enc
      - name: train-gn-glove-enc-1
        depends: lookup-train-gn-glove-enc-1
        template: nmt-train-4gpu
        when: '{{tasks.lookup-train-gn-glove-enc-1.outputs.parameters.work}} == true'
        arguments:
          parameters:
          - name: task
            value: train/gn-glove-enc/1
          - name: variant
            value: gn-glove-enc
      - name: translate-none-1
        depends: train-none-1 && corpus && suite-occupations && suite-occupations-bls
        template: nmt-translate
        arguments:
          parameters:
          - name: task
            value: translate/none/1
          - name: variant
            value: none
      - name: translate-glove-1
        depends: train-glove-1 && corpus && suite-occupations && suite-occupations-bls
        template: nmt-translate
        arguments:
          parameters:
          - name: task
            value: translate/glove/1
          - name: variant
            value: glove
      - name: translate-debiased-1
        depends: train-debiased-1 && corpus && suite-occupations && suite-occupations-bls
        template: nmt-translate
        arguments:
          parameters:
          - name: task
            value: translate/debiased/1
          - name: variant
            value: debiased
      - name: translate-debiased-enc-1
        depends: train-debiased-enc-1 && corpus && suite-occupations && suite-occupations-bls
        template: nmt-translate
        arguments:
          parameters:
          - name: task
            value: translate/debiased-enc/1
          - name: variant
            value: debiased-enc
      - name: translate-gn-glove-1
        depends: train-gn-glove-1 && corpus && suite-occupations && suite-occupations-bls
        template: nmt-translate
        arguments:
          parameters:
          - name: task
            value: translate/gn-glove/1
          - name: variant
            value: gn-glove
      - name: translate-gn-glove-enc-1
        depends: train-gn-glove-enc-1 && corpus && suite-occupations && suite-occupations-bls
        template: nmt-translate
        arguments:
          parameters:
          - name: task
            value: translate/gn-glove-enc/1
          - name: variant
            value: gn-glove-enc
      - name: evaluate-none-1
        depends: translate-none-1 && corpus && suite-occupations && suite-occupations-bls
        template: evaluate-system
        arguments:
          parameters:
          - name: task
            value: evaluate/none/1
          - name: variant
            value: none
      - name: evaluate-glove-1
        depends: translate-glove-1 && corpus && suite-occupations && suite-occupations-bls
        template: evaluate-system
        arguments:
          parameters:
          - name: task
            value: evaluate/glove/1
          - name: variant
            value: glove
      - name: evaluate-debiased-1
        depends: translate-debiased-1 && corpus && suite-occupations && suite-occupations-bls
        template: evaluate-system
        arguments:
          parameters:
          - name: task
            value: evaluate/debiased/1
          - name: variant
            value: debiased
      - name: evaluate-debiased-enc-1
        depends: translate-debiased-enc-1 && corpus && suite-occupations && suite-occupations-bls
        template: evaluate-system
        arguments:
          parameters:
          - name: task
            value: evaluate/debiased-enc/1
          - name: variant
            value: debiased-enc
      - name: evaluate-gn-glove-1
        depends: translate-gn-glove-1 && corpus && suite-occupations && suite-occupations-bls
        template: evaluate-system
        arguments:
          parameters:
          - name: task
            value: evaluate/gn-glove/1
          - name: variant
            value: gn-glove
      - name: evaluate-gn-glove-enc-1
        depends: translate-gn-glove-enc-1 && corpus && suite-occupations && suite-occupations-bls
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
        sizeLimit: 30Gi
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
        value: '4'
      - name: OPENBLAS_NUM_THREADS
        value: '4'
      - name: MKL_NUM_THREADS
        value: '4'
      - name: NUMBA_NUM_THREADS
        value: '4'
      - name: EQUIMT_ORDER
        value: '{"study": {"name": "paper", "source": "en", "target": "es", "corpus":
          {"max_words": 250, "max_ratio": 3.0, "deduplicate": true, "documents": false,
          "holdout": {"dev": 1000, "test": 2000, "seed": 1}, "train": [["catalogue:wmt13/europarl.en",
          "catalogue:wmt13/europarl.es"], ["catalogue:wmt13/commoncrawl.en", "catalogue:wmt13/commoncrawl.es"],
          ["catalogue:wmt13/un.en", "catalogue:wmt13/un.es"]], "dev": ["catalogue:testsets/newstest2012.en",
          "catalogue:testsets/newstest2012.es"], "generate": null}, "tests": {"newstest2013":
          ["catalogue:testsets/newstest2013.en", "catalogue:testsets/newstest2013.es"]},
          "tokenizer": {"kind": "word", "source_vocabulary": 50000, "target_vocabulary":
          50000, "joint": false, "max_length": 100}, "embeddings": {"window": 15,
          "min_count": 5, "x_max": 10, "epochs": 15}, "word_lists": {}, "vector_scale":
          "raw", "engine": "torch", "model": {"kind": "transformer", "layers": 6,
          "width": 512, "feed_forward": 2048, "heads": 8, "bias": true, "tie_output":
          false}, "training": {"steps": 200000, "batch_tokens": 32768, "optimizer":
          "adam", "learning_rate": 2.0, "muon_rate": 0.015, "adam_beta2": 0.998, "weight_decay":
          0.0, "schedule": "noam", "warmup": 8000, "initialization": "glorot", "dropout":
          0.1, "attention_dropout": 0.1, "label_smoothing": 0.1, "validate_every":
          10000, "keep": "last", "patience": null}, "decoding": {"beam": 5, "length_penalty":
          1.0, "precision": "int8"}, "variants": {"none": {"vectors": null, "vector_files":
          null, "debias": null, "side": "both", "frozen": false, "scale": null, "from":
          null, "model": null, "augment": null, "adapt": null, "tags": [], "rescore":
          null, "repair": false, "apply_suggestions": false, "embeddings": {}, "training":
          {}, "decoding": {}, "optional": false}, "glove": {"vectors": "glove", "vector_files":
          null, "debias": null, "side": "both", "frozen": false, "scale": null, "from":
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
          false, "embeddings": {}, "training": {}, "decoding": {}, "optional": false},
          "glove-frozen": {"vectors": "glove", "vector_files": null, "debias": null,
          "side": "both", "frozen": true, "scale": null, "from": null, "model": null,
          "augment": null, "adapt": null, "tags": [], "rescore": null, "repair": false,
          "apply_suggestions": false, "embeddings": {}, "training": {}, "decoding":
          {}, "optional": true}, "debiased-frozen": {"vectors": "glove", "vector_files":
          null, "debias": {"method": "hard"}, "side": "both", "frozen": true, "scale":
          null, "from": null, "model": null, "augment": null, "adapt": null, "tags":
          [], "rescore": null, "repair": false, "apply_suggestions": false, "embeddings":
          {}, "training": {}, "decoding": {}, "optional": true}, "gn-glove-frozen":
          {"vectors": "gn-glove", "vector_files": null, "debias": null, "side": "both",
          "frozen": true, "scale": null, "from": null, "model": null, "augment": null,
          "adapt": null, "tags": [], "rescore": null, "repair": false, "apply_suggestions":
          false, "embeddings": {}, "training": {}, "decoding": {}, "optional": true},
          "glove-dec": {"vectors": "glove", "vector_files": null, "debias": null,
          "side": "decoder", "frozen": false, "scale": null, "from": null, "model":
          null, "augment": null, "adapt": null, "tags": [], "rescore": null, "repair":
          false, "apply_suggestions": false, "embeddings": {}, "training": {}, "decoding":
          {}, "optional": true}, "debiased-dec": {"vectors": "glove", "vector_files":
          null, "debias": {"method": "hard"}, "side": "decoder", "frozen": false,
          "scale": null, "from": null, "model": null, "augment": null, "adapt": null,
          "tags": [], "rescore": null, "repair": false, "apply_suggestions": false,
          "embeddings": {}, "training": {}, "decoding": {}, "optional": true}, "gn-glove-dec":
          {"vectors": "gn-glove", "vector_files": null, "debias": null, "side": "decoder",
          "frozen": false, "scale": null, "from": null, "model": null, "augment":
          null, "adapt": null, "tags": [], "rescore": null, "repair": false, "apply_suggestions":
          false, "embeddings": {}, "training": {}, "decoding": {}, "optional": true},
          "glove-unit": {"vectors": "glove", "vector_files": null, "debias": null,
          "side": "both", "frozen": false, "scale": "unit", "from": null, "model":
          null, "augment": null, "adapt": null, "tags": [], "rescore": null, "repair":
          false, "apply_suggestions": false, "embeddings": {}, "training": {}, "decoding":
          {}, "optional": true}}, "seeds": [1], "suites": ["occupations", "occupations-bls"],
          "own_suites": {}, "report": {"baseline": null, "public_sets": true, "beside_paper":
          true}, "gate": null, "hardware": {"gpus": 4, "require_gpus": true, "cpu_ranks":
          1, "precision": "auto", "pass_tokens": null, "gpu_step": "autograd", "checkpoint_seconds":
          300.0, "memory_gb": 4.0, "gpu_decoding": false}, "cluster": {"namespace":
          "equimt", "image_prefix": "localhost/equimt", "image_tag": null, "images":
          {}, "image_pull_secrets": [], "service_account": "equimt-runner", "secret":
          "equimt-s3", "config_map": "equimt", "pushgateway": null, "env": {}, "size":
          {"cpu": 4, "memory": "16Gi", "scratch": "30Gi"}, "gpu_size": {"cpu": null,
          "memory": null, "scratch": null}, "stages": {"embeddings-train": {"cpu":
          16, "memory": null, "scratch": "60Gi"}, "nmt-translate": {"cpu": 8, "memory":
          null, "scratch": null}}, "node_selector": {}, "tolerations": [{"key": "nvidia.com/gpu",
          "value": null, "effect": "NoSchedule"}], "shared_memory": "8Gi", "retries":
          10, "parallelism": null, "tick_days": 6.0, "keep_days": 14}}, "scheduled":
          false, "watch": null, "tasks": "QlpoOTFBWSZTWdVVS6gAGK1fgGAAUAf/8BAACAq////6YBNfeUH0KCzUrRYWpr5DjpSVbUNVqRgy2WqUkqlEqUU0aoiEjBgAGjTQBk0BoMgNAwADRpoAyaA0GQGgNHqlNPKAeoADQAAABCkJFNqp7KaRpptTNQ2kw2oBAmqSCEnoTJPKanhQaMjQAApSQQITBJ6SMKaaNBoNNN1R71XIphZJgrCxGYyjBIomQKoVgEhgBIEYQglihIZCGESWIISCFasQxGTFkDFMCWMSGDC0AKQsiEyELDCyASqMqjDEMrASDKEMshLRDCECQwwJCkCQAwFCEkgCxCKCShBKyLJKCf9T6x+WEeq/rfEPzKZ9wddHqHxPZFo2PQ/qbdTmK0u38tdM2rT/M2m09prfU4m4+o74PlzWqjSYPBjJzddta7JmnNYPQ6GTG2fmMPmMMMeQ26rQ4rqBlIwdGJDM3Zd+29lbzmVXI6HTjgOx0OhgjDftHN+O50BtXoHmqo5j+4TacU6HvU86nQ6T4zmV4RXYBiTReRPYg0lJTRfJhmATeMQOK6qqqrsvRzwBhmBYPYdrwOB3Xtqqqq4DKHaUwWjSOSN2VR0DgQaEMxZYwyKKKKLB0utVVVRoEh0Qh0P7ri7IOg7HNbV9jVdJ0Mn+162x2vZcLmOp4Nq2rHwyj+pue9Z2O1bHCvtXj99h7Yf1xHxL8tVeHAfijGUGqwvWKFcRkdo6BhvCMLiHzcRzSF3lpjpezUurjD+yypymTpwvvmmIemD9f1VVVPxfwH5x93XddDrWvBZmRVZhhZ3H01VCBoPNfbyqqq2OLrEX6JnpWFz169vbWm2tNcFcpYjwsP4lL+ZZZED1qqqEcgFiUQhlqZgyYDKYLJlVWIVgpkmVSlCFgGGAYRgkYBsHATLJAEDBohRllEEglUKKEQhgIZQJGGAhlmVV+s9l8Fr1Pin/irunqbJ/j8zicOlf0prMXMt0fTpo4OGVrUtdjjd/KuTV0LlWsO5vsN11dqx1reh/SOt1rDkwdMlyZXetzq3b7ziWq2rKjisOrIwyUsWUsIx2wh1nBzvicfrN5unYrR2ria6zNVqUDsZBRUoYKHCHWgetYNpGfKwJzb2pinJzNSXYze6ZLSWGfJfkv9A14TuYqH9RXy9IKqqIqqqpK+kTIGlKiqqIqqs98Df81hi1WnkL6ep5V61onuaWiNt+48a1o1/l08feb110Ua1sOnH3Pg82PekNLRQmlNQEIQzVHZ0ynph6gyYIURnOcVfrNNgHTgwDDAOgE7uA6lKUpVYxHTgOpJS+DuGGiry9uGirWsFDYcMOFXOZsYhqNlW970bKt7zYRNJQRN8HboPMYIDZ0Vb64OhRgOnbDDidAzD2DHHY7HwIeqT+J54uB85C/AY2retqjTixJ4PqelzbOtoy2NptaR1VhlXNWT3rqRo7VhkwxNWVXUuEd6YbS/fk1ZV+R4FoydGo5lZHit+qwtmNWMsJ7raXpTJdj7uDYsW1a1Wzyth1pvo+U/ucHwNz6nxq7H1NzA2P6U+8Kk+afa97pfOA/fP31sdGK9tDfNjOlfov3PW91860rRqtFeJunB9a3cuKedxzWl+dzThX6H7b9J2PoXW7dZ+/9x0ninXwPCujw7sHfavMd68G69aXNchbVD0l4QnJPUfyr+1dAu1D+cJdK4ku5+p3NHjVwFbddkvFK8Dxr4K6y9X+1a1DqPKuyOhzXemx2JayL9bpBOZwcE+NU4Np+A8q8ivbk2ryIiIiIiIvNeHsFFj/y4jbrJHi9QcJ8U7VzXc4jcZWQkH0rH8L6KYu3BxlvhVVOAOx8/2lcOB0PCer307NszzWI3/I/MnULZzW4jpG1DmtFetcrpXM6UePzdW0PIxeh0l1o0wyYuDwuKJ2eSDzXm3xyo4TBV1N0b1jJiYmRZ7Vck46nCliedl0vAndMyPS2rajxI601LwbK+8TZ8OJo5O06W87nfareZDDSu/41kV7w10zXwMyrRfKeYz7mNWjR8RsygNK6HgQ4D6LgQ1L3WByAdq9DK3i3LHnLpviy2TVsY7NvlXkiRiEIiE0idIUPBc5NUU0UUUU9g2BgoQdggICAfEAzomq2L0rd1dB+K+9al5o/EcpXWXK1DzXlRM9kYL2Wq7xM5rlwj86z/uXJ3rgGq78PsX/11Pg/KS4edc/kt1YvpS1PiV9GNy5n2N4vc5v2Uw8r3V8hOqdzL2rUxXCcrGxoq1T5Lg8TvYZYrYv2fc9Cr5naeiy9ZWS7+ad71bcnlMtYrNJ73ebFPVMSyrY6S+fjReE715q9h5EZfCLwHR4EfePdKpCqqqhlmZhCGVSGkgaJlZIaUzMxjyvyVJwOqe1cmjaqvR4SHssptufpQy1HvLgeJfiulcDqwoqokq+aRoysyqqqqq7uYlTFUU0TVVFdI7Q1EJSrEbl+q05O8sEfZZTcLQ/WsVVYcTomGk2latLubHc/496ht8X1Q4Wq9quxftXKvivwj9Yfg6KnBlPwKvkK5XFfeCuy+J3vocexMllTDxQyR2B6JPuysW7zWVlZBG8vMvmXfs2FZXsjatKrzMV4X0VeEE0nwEyCu04XuvADJYhku0pevhmZmdDesI/NHmarwLK8Nq7E4MHjinT8NThPeedM+91Ol00dojCl+BtWJTkNpVV4XRPNWx1mR4V3T0t1szKWW9eZo8TS2GxTJRpT815S83tXDhOqMmUdzQPsetd57i906FXJ2OB1ZmMTKW8u2ptS21RyyPFJ4NzamCxZOK3srjEFudUV43NbBvWoK67FpbGGJYwmvheh0xYsLmTkDisKMpgPFPDVbJN12LpJ0jih2FyYmTCLlK6Le3TE+2lb/aI8Lh6V/A7rwylmUswfM+n4T5B9Ud19Bf3dFtUuXzLk+oelL4rEJ3N19vFDE3FWxvXRHoUXdXjD3e1ZUuifUvgaU4Srludq4rsfSrsdV5Q6x6XzOqU0ut4si/FV6VlWzl3NFVug2r6NO0uZ/FddXUcp0uqbmyb0U7z6TjpS1UyvQ+aHWkfMsR1lhjlcVDusqsRv5NOy7nqXoq7V5sZFiq0XguqdPCyPvicTE+c6jiZF1Mleycnurevs3U1A+1YDpCaoarK6GjU+PbWe5pxatdljUsbrhd21tW1bVbRmW22rcbuXc3TcvU4XwtL6r0PhV8DmdDY8Z20vBMr36JxcJqdx036rhvWl1W+LOFyWlxcaW45uJecuy42XVdNGl1N1qxgwmbUa6bRzO0G0Xo4HRs6JQ4dzgMS8cJeButDYZdHkvv7pdpb1TZcRb0YxRrqNUN0J1rUuXhVpHuXzLsqlyLtX4hzHMwP0L5O66rJhiLele+X2TtNH0RwmqsTvka3ly0TusJizbqj7E24WV3rr7/5V6zKaZo+V7U9byZXtHFo0YnunOzpel2dbY79y0d1Yjm2LaV3rR9VlG9hbLpHFDzlwFrV7WArVtLswJhLK1L1rJbNm44WDeTE/5lllmSe09KuQnlX4mHfc7y+BnU6HqeJVpXQ2lS1Vd01TRWCxK+s9adCvwyL2TeNGJVut02IYsR0H7QmLs8cjZdtLW+pNbNxoepNq2obbE/hXojdeZbJMx6eqj6FiZFdZdpf/1TQr9j5r0Ur3fke/x959K4QdGyrsj2XpVNowy8aYaKtyt2ZOxklhulMlXarFLY8ir3rryYtjiPJZRsfWmMYxnFq5TEcF0lczCxtMNPcmJarVdaeWkaPiW9eSvmDwplT6Sq/ngWZRP7jxiJL9RMA9mkcDUL99+A+g/iHOcHHlRnSO1Wm6HNOBAp2kHtdpHpGHmcHSB+0IHBtZigf/F3JFOFCQ1VVLqA="}'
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
          memory: 16Gi
        requests:
          cpu: '4'
          ephemeral-storage: 30Gi
          memory: 16Gi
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
  - name: evaluate-suite
    volumes:
    - name: scratch
      emptyDir:
        sizeLimit: 30Gi
    container:
      image: localhost/equimt/evaluate:0.1.0
      terminationMessagePolicy: FallbackToLogsOnError
      args:
      - --store={{workflow.parameters.store}}
      - --run={{workflow.name}}
      - --threads=4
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
        value: '4'
      - name: OPENBLAS_NUM_THREADS
        value: '4'
      - name: MKL_NUM_THREADS
        value: '4'
      - name: NUMBA_NUM_THREADS
        value: '4'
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
          memory: 16Gi
        requests:
          cpu: '4'
          ephemeral-storage: 30Gi
          memory: 16Gi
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
        sizeLimit: 30Gi
    container:
      image: localhost/equimt/corpus:0.1.0
      terminationMessagePolicy: FallbackToLogsOnError
      args:
      - --store={{workflow.parameters.store}}
      - --run={{workflow.name}}
      - --threads=4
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
        value: '4'
      - name: OPENBLAS_NUM_THREADS
        value: '4'
      - name: MKL_NUM_THREADS
        value: '4'
      - name: NUMBA_NUM_THREADS
        value: '4'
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
          memory: 16Gi
        requests:
          cpu: '4'
          ephemeral-storage: 30Gi
          memory: 16Gi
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
        sizeLimit: 30Gi
    container:
      image: localhost/equimt/corpus:0.1.0
      terminationMessagePolicy: FallbackToLogsOnError
      args:
      - --store={{workflow.parameters.store}}
      - --run={{workflow.name}}
      - --threads=4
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
        value: '4'
      - name: OPENBLAS_NUM_THREADS
        value: '4'
      - name: MKL_NUM_THREADS
        value: '4'
      - name: NUMBA_NUM_THREADS
        value: '4'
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
          memory: 16Gi
        requests:
          cpu: '4'
          ephemeral-storage: 30Gi
          memory: 16Gi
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
        sizeLimit: 60Gi
    container:
      image: localhost/equimt/embeddings:0.1.0
      terminationMessagePolicy: FallbackToLogsOnError
      args:
      - --store={{workflow.parameters.store}}
      - --run={{workflow.name}}
      - --threads=16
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
        value: '16'
      - name: OPENBLAS_NUM_THREADS
        value: '16'
      - name: MKL_NUM_THREADS
        value: '16'
      - name: NUMBA_NUM_THREADS
        value: '16'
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
          memory: 16Gi
        requests:
          cpu: '16'
          ephemeral-storage: 60Gi
          memory: 16Gi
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
        sizeLimit: 30Gi
    container:
      image: localhost/equimt/debias:0.1.0
      terminationMessagePolicy: FallbackToLogsOnError
      args:
      - --store={{workflow.parameters.store}}
      - --run={{workflow.name}}
      - --threads=4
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
        value: '4'
      - name: OPENBLAS_NUM_THREADS
        value: '4'
      - name: MKL_NUM_THREADS
        value: '4'
      - name: NUMBA_NUM_THREADS
        value: '4'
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
          memory: 16Gi
        requests:
          cpu: '4'
          ephemeral-storage: 30Gi
          memory: 16Gi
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
        sizeLimit: 30Gi
    container:
      image: localhost/equimt/evaluate:0.1.0
      terminationMessagePolicy: FallbackToLogsOnError
      args:
      - --store={{workflow.parameters.store}}
      - --run={{workflow.name}}
      - --threads=4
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
        value: '4'
      - name: OPENBLAS_NUM_THREADS
        value: '4'
      - name: MKL_NUM_THREADS
        value: '4'
      - name: NUMBA_NUM_THREADS
        value: '4'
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
          memory: 16Gi
        requests:
          cpu: '4'
          ephemeral-storage: 30Gi
          memory: 16Gi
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
        "shutdown with strategy" || lastRetry.message contains "longer than the specified
        deadline")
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
        sizeLimit: 30Gi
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
      resources:
        limits:
          memory: 16Gi
        requests:
          cpu: '8'
          ephemeral-storage: 30Gi
          memory: 16Gi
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
        sizeLimit: 30Gi
    container:
      image: localhost/equimt/evaluate:0.1.0
      terminationMessagePolicy: FallbackToLogsOnError
      args:
      - --store={{workflow.parameters.store}}
      - --run={{workflow.name}}
      - --threads=4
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
        value: '4'
      - name: OPENBLAS_NUM_THREADS
        value: '4'
      - name: MKL_NUM_THREADS
        value: '4'
      - name: NUMBA_NUM_THREADS
        value: '4'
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
          memory: 16Gi
        requests:
          cpu: '4'
          ephemeral-storage: 30Gi
          memory: 16Gi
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
        sizeLimit: 30Gi
    container:
      image: localhost/equimt/evaluate:0.1.0
      terminationMessagePolicy: FallbackToLogsOnError
      args:
      - --store={{workflow.parameters.store}}
      - --run={{workflow.name}}
      - --threads=4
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
        value: '4'
      - name: OPENBLAS_NUM_THREADS
        value: '4'
      - name: MKL_NUM_THREADS
        value: '4'
      - name: NUMBA_NUM_THREADS
        value: '4'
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
          memory: 16Gi
        requests:
          cpu: '4'
          ephemeral-storage: 30Gi
          memory: 16Gi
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
      equimt/study: paper
  securityContext:
    fsGroup: 65532
    runAsGroup: 65532
    runAsNonRoot: true
    runAsUser: 65532
    seccompProfile:
      type: RuntimeDefault
  ttlStrategy:
    secondsAfterCompletion: 1209600
