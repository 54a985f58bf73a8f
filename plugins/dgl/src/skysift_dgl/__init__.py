"""The graph neural networks on DGL's layers."""

from skysift import Record, hookimpl

NETWORKS = {"graphsage": "DglGraphSage", "gat": "DglGat", "gcn": "DglGcn"}


@hookimpl
def skysift_models() -> list[Record]:
    return [
        Record(
            f"dgl-{name}",
            f"`{name}` on DGL's layers: the same network, more slowly",
            f"skysift_dgl.models:{model}",
            requires=("torch", "dgl"),
        )
        for name, model in NETWORKS.items()
    ]
