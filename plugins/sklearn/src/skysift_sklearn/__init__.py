"""Models from scikit-learn. To wrap another estimator, subclass `any_estimator.SkopsModel`."""

from skysift import Record, hookimpl


@hookimpl
def skysift_models() -> list[Record]:
    models = {
        "random-forest": ("Averaged decision trees", "forest:RandomForest"),
        "svm": ("Support vector machine", "svm:Svm"),
        "knn": ("Nearest neighbours", "neighbours:Knn"),
        "logistic": ("Logistic regression", "linear:Logistic"),
        "ridge": ("Least squares with an L2 penalty", "linear:Ridge"),
        "passive-aggressive": ("Online linear model", "linear:PassiveAggressive"),
        "gaussian-process": ("Smooth fit for few labels", "gaussian_process:GaussianProcess"),
        "mlp": ("Small dense neural network", "network:Mlp"),
    }
    return [
        Record(
            name, summary, f"skysift_sklearn.{target}", "Pedregosa et al. 2011, JMLR 12, 2825", ("sklearn",)
        )
        for name, (summary, target) in models.items()
    ]
