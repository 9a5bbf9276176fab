"""The encrypted store, and the vaults that hold its keys. This is the specification of format 3.

The `.db` files are SQLite, with the format in `user_version`. Formats 1 and 2 are migrated on opening, one transaction
for each step. *Sealed* means a random 12-byte nonce and AES-256-GCM, with the row's place as associated data.
*Stretched* means Argon2id (3 passes, 4 lanes, 64 MiB) of the NFKC text, without spaces at its ends.

station      Which vault, the store key's name, the station's id and folder, and counts of key changes.
records      A kind, the HMAC of a person's id, a key's name, and three sealed parts: a JSON head, a template, and a
             spare copy of the labels and history, by which a damaged record still merges. Without the key, they
             show only their kinds and padded sizes.
labels       HMACs of names, numbers and accounts, to find people by. Hashes of a removed person's are kept.
activity     Sealed events, with people's ids and not their names.
loose_keys   Names of keys to delete. `session` says how this makes a change of keys safe from a crash.

There is one store key, and one key for each enrolment. `station.records` defines the kinds; all go into backups but
those named `local-`. `station.versions` has a field's history, and `protection.matrices` how a key becomes matrices.

A backup is the line `reguise backup 3`, a salt, an ephemeral X25519 key and sealed JSON: see `backup_file`.
"""
