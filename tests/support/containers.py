"""Run a command in one of the images that `make test-images` builds, as a pod would."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

IMAGE_PREFIX = os.environ.get("EQUIMT_TEST_IMAGES")
ENABLED = bool(IMAGE_PREFIX)


def build_launch_command(image, command, env, mounts):
    """Return the arguments that run `command` as the user of `image`. Only `mounts` (path: directory) are writable."""
    service_name = image.rpartition("/")[2].partition(":")[0]
    payload = json.dumps(
        [
            f"{IMAGE_PREFIX}/{service_name}",
            command,
            env,
            {str(path): directory for path, directory in mounts.items()},
        ],
        default=str,
    )
    return [sys.executable, __file__, payload]


def _get_command_output(*command):
    return subprocess.check_output(command, text=True).strip()


def _run_in_container(image, command, env, mounts):
    """Run `command` in `image`.

    `buildah run` has no read-only root, so mount the image with buildah and enter it with chroot.
    """
    container = _get_command_output(
        "buildah", "from", "--pull-never", f"--name=equimt-test-{os.getpid()}", image
    )
    try:
        config = json.loads(_get_command_output("buildah", "inspect", container))["OCIv1"]["config"]
        root = _get_command_output("buildah", "mount", container)
        Path(root, "etc/hosts").write_text(
            f"127.0.0.1 localhost {os.uname().nodename}\n"
        )  # as a kubelet does
        for directory in mounts.values():
            Path(directory).chmod(0o777)  # the permissions of an emptyDir
        steps = []
        for path, directory in ({"/dev": "/dev", "/proc": "/proc", "/sys": "/sys"} | mounts).items():
            target = root + _get_command_output(
                "chroot", root, "realpath", "-m", path
            )  # /var/run is a link to /run
            steps += [["mkdir", "-p", target], ["mount", "--rbind", directory, target]]
        variables = [*config["Env"], *(f"{name}={value}" for name, value in env.items())]
        container_command = ["env", "-i", f"--chdir={config['WorkingDir']}", *variables, *command]
        steps.append(["mount", "-o", "remount,bind,ro", root])
        steps.append(
            ["exec", "chroot", f"--userspec={config['User']}", "--groups=", root, *container_command]
        )
        # The mounts are in a private namespace, which is destroyed when the command exits.
        return subprocess.call(["unshare", "--mount", "sh", "-ec", "\n".join(map(shlex.join, steps))])
    finally:
        _get_command_output("buildah", "rm", container)


if __name__ == "__main__":
    sys.exit(_run_in_container(*json.loads(sys.argv[1])))
