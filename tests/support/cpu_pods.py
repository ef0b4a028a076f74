"""Run pods that request GPUs on the CPU."""

from equimt.cluster.submission_payload import PAYLOAD_VARIABLE, SubmissionPayload


def clear_gpu_requirement(environment):
    """Return a pod's `environment` with `require_gpus` cleared in the tasks of its payload, if any."""
    if PAYLOAD_VARIABLE not in environment:
        return environment
    payload = SubmissionPayload.from_json(environment[PAYLOAD_VARIABLE])
    for task in payload.tasks:
        if "require_gpus" in task.options:
            task.options["require_gpus"] = False
    return environment | {PAYLOAD_VARIABLE: payload.to_json()}
