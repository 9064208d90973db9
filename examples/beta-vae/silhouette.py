"""Scores a trial's embeddings by how well they separate the classes, from -1 to 1."""

from sklearn.metrics import silhouette_score

import isosweep

trial = isosweep.get_trial()
for split in "validation", "test":
    embeddings = trial.load_split(split)
    labels = trial.load_labels(split)
    is_labelled = labels >= 0
    trial.save_scores(split, {"silhouette": silhouette_score(embeddings[is_labelled], labels[is_labelled])})
