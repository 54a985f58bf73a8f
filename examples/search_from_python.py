# %% [markdown]
# # A search from Python
# Open this file as a notebook (in Jupyter with Jupytext, or in VS Code), or run it as a script.
# The stars are simulated: put your own tables in their place.

# %%
import skysift
from skysift.tables import to_astropy
from skysift_demo.photometry import simulate_photometry

labelled = to_astropy(simulate_photometry(8_000, subdwarf_share=0.06, seed=1))
pool = to_astropy(simulate_photometry(20_000, subdwarf_share=0.015, seed=2))
labels = {"data.label": "kind", "data.positive": "hot subdwarf"}

# %% [markdown]
# Check which column was taken for each band.

# %%
print(skysift.inspect(labelled).meta["notes"])

# %% [markdown]
# Try another model. Each score comes from stars that the model never saw, with a 95% interval.

# %%
print(skysift.evaluate("hot-subdwarfs", data=labelled, settings=labels | {"model.use": "logistic"}))

# %% [markdown]
# Train the default recipe, and score the pool.

# %%
model = skysift.train("hot-subdwarfs", "subdwarfs.skysift", data=labelled, settings=labels)
scores = skysift.load("subdwarfs.skysift").predict(pool)

# %% [markdown]
# Ask for a list that is 80% pure. As the stars are simulated, the claim can be checked.

# %%
candidates = skysift.select(model, scores, purity=0.8)
print(candidates["rank", "id", "pool_probability"][:5])

planted = set(pool["source_id"][pool["kind"] == "hot subdwarf"])
print(f"Delivered purity: {sum(id in planted for id in candidates['id']) / len(candidates):.2f}")
