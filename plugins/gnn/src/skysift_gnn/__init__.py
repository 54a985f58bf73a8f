"""Graph neural networks on plain torch."""

from skysift import Record, hookimpl


@hookimpl
def skysift_models() -> list[Record]:
    return [
        Record(
            "graphsage",
            "GraphSAGE: a star's features beside the mean, pool or LSTM of its neighbours'",
            "skysift_gnn.models:GraphSage",
            citation="Hamilton et al. 2017",
            requires=("torch",),
        ),
        Record(
            "gat",
            "Graph attention network: learns how much to weigh each neighbour",
            "skysift_gnn.models:Gat",
            citation="Veličković et al. 2018",
            requires=("torch",),
        ),
        Record(
            "gcn",
            "Graph convolutional network: averages each star with its neighbours",
            "skysift_gnn.models:Gcn",
            citation="Kipf & Welling 2016",
            requires=("torch",),
        ),
    ]
