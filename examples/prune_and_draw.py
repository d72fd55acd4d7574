"""Fit a tree to the Wisconsin breast cancer data, then prune, print and draw it."""

import matplotlib.pyplot as plt
from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import GridSearchCV, train_test_split

from cartrs import DecisionTreeClassifier, export_text, plot_tree

data = load_breast_cancer()
X, X_test, y, y_test = train_test_split(
    data.data, data.target_names[data.target], random_state=0
)

full = DecisionTreeClassifier().fit(X, y)
alphas = full.cost_complexity_pruning_path(X, y).ccp_alphas
pruned = GridSearchCV(full, {"ccp_alpha": alphas}).fit(X, y).best_estimator_

for name, tree in [("Full", full), ("Pruned", pruned)]:
    accuracy = tree.score(X_test, y_test)
    print(f"{name} tree: {tree.get_n_leaves()} leaves, test accuracy {accuracy:.3f}")
print(export_text(pruned, feature_names=data.feature_names))

plot_tree(pruned, feature_names=data.feature_names, filled=True, rounded=True)
plt.savefig("tree.png", dpi=150)
print("The pruned tree is drawn in tree.png")
