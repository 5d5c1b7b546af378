"""A dataset's contents in plain Python, to compare with what a test expects."""


def rows(data):
    names = data.items.names.to_list()
    return [[names[item] for item in data.rows[row]] for row in range(data.n_rows)]


def counts(data):
    return dict(zip(data.items.names, data.item_counts.tolist(), strict=True))


def kinds(data):
    return {column.name: column.kind for column in data.columns}


def notes(data):
    return "\n".join(data.notes)
