"""The user's database. A scan imports only `store.labels`, which needs nothing but sqlite3."""
