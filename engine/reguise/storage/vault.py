"""What a place that keeps keys must do."""

from typing import Protocol


class Vault(Protocol):
    """Keys under opaque names. A name is written once, and the store keeps the index: keyrings cannot be listed."""

    def get(self, name: str) -> bytes | None: ...

    def put(self, keys: dict[str, bytes]) -> None: ...

    def delete(self, names: list[str]) -> None:
        """A name that is already gone is not an error."""
