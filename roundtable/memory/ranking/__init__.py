"""How recall ranks: by words (`fulltext`) and by meaning (`meaning`), joined in `matching`, judged in `relevance`."""
