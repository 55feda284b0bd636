"""Each kind of text metric with its default settings. Of ROUGE's nine orders, only two."""

from fastbleu.metrics.catalogue import BY_NAME

EVERY_METRIC = {
    name: kind(**kind.command_names[name])
    for name, kind in BY_NAME.items()
    if name not in {f"rouge{order}" for order in range(3, 10)}
}
