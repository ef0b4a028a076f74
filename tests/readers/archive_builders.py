"""Build zip and tar archives in memory."""

import io
import tarfile
import zipfile


def build_zip(members, compression=zipfile.ZIP_DEFLATED):
    """Return the bytes of a zip archive of `members`, a mapping from name to content."""
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", compression) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


def build_tar(members, compression=""):
    """Return the bytes of a tar archive of `members`. `compression` is a `tarfile` suffix such as "gz"."""
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode=f"w:{compression}") as archive:
        for name, content in members.items():
            info = tarfile.TarInfo(name)
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
    return data.getvalue()
