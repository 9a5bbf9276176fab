"""Training data as tar files, and the git repositories that it is packed from."""

import io
import random
import re
import subprocess
import tarfile
from collections.abc import Iterable, Iterator
from pathlib import Path


def matching_files(repository: Path, pattern: str) -> Iterator[tuple[str, bytes]]:
    """The name and content of each distinct file at HEAD whose path matches, in a seeded order.

    The name is the pattern's groups or, where it has none, the start of the file's hash. No work tree is needed.
    """
    git = ["git", "-C", str(repository), "-c", "core.quotepath=off"]
    listing = subprocess.check_output([*git, "ls-tree", "-r", "HEAD"], text=True, errors="replace")
    matches = {line.split()[2]: re.search(pattern, line.partition("\t")[2]) for line in listing.splitlines()}
    found = [(blob, "-".join(match.groups()) or blob[:10]) for blob, match in matches.items() if match]
    with subprocess.Popen([*git, "cat-file", "--batch"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as reader:
        assert reader.stdin
        assert reader.stdout
        for blob, name in random.Random(0).sample(found, len(found)):
            reader.stdin.write(f"{blob}\n".encode())
            reader.stdin.flush()
            _, kind, *size = reader.stdout.readline().split()
            if kind == b"blob":
                yield name, reader.stdout.read(int(size[0]) + 1)[:-1]


def write_archive(path: Path, members: Iterable[tuple[str, bytes]]) -> None:
    with tarfile.open(path, "w") as archive:
        for name, content in members:
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))


def read_archives(folder: Path, pattern: str) -> list[tuple[str, bytes]]:
    """The name and content of every member of the archives whose names match."""
    members = []
    for path in sorted(folder.glob(pattern)):
        with tarfile.open(path) as archive:
            members += [(member.name, file.read()) for member in archive if (file := archive.extractfile(member))]
    if not members:
        raise FileNotFoundError(f"{folder} holds no {pattern}. Run the packing recipes first.")
    return members
