"""Well-known trees on public data."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris
from sklearn.metrics import precision_score, recall_score
from sklearn.model_selection import train_test_split

from cartrs import DecisionTreeClassifier

WEATHER = Path(__file__).parents[1] / "data" / "weather_aus.csv.xz"


def test_iris_petals():
    X, y = load_iris(return_X_y=True)
    model = DecisionTreeClassifier(max_depth=2).fit(X[:, 2:], y)
    tree = model.tree_

    assert tree.feature.tolist() == [0, -2, 1, -2, -2]
    assert tree.threshold[[0, 2]] == pytest.approx([2.45, 1.75])
    assert tree.value[3, 0] * tree.n_node_samples[3] == pytest.approx([0, 49, 5])
    assert tree.impurity[3] == pytest.approx(0.168, abs=5e-4)
    shares = model.predict_proba(np.array([[4.5, 2]]))
    assert shares[0] == pytest.approx([0, 1 / 46, 45 / 46])


@pytest.fixture(scope="module")
def weather():
    days = pd.read_csv(WEATHER).dropna(subset="RainTomorrow")
    X = days[["WindGustSpeed", "Humidity3pm"]]
    y = days["RainTomorrow"]
    return train_test_split(X.fillna(X.mean()), y, test_size=0.2, random_state=0)


def test_rain_tomorrow_at_depth_three(weather):
    X_train, X_test, y_train, y_test = weather
    model = DecisionTreeClassifier(max_depth=3, min_samples_leaf=1000)
    predicted = model.fit(X_train, y_train).predict(X_test)

    assert round(precision_score(y_test, predicted, pos_label="Yes"), 4) == 0.7626
    assert round(recall_score(y_test, predicted, pos_label="Yes"), 4) == 0.3402
    assert model.tree_.feature[1:3].tolist() == [1, 0]
    assert model.tree_.threshold[1:3].round(3).tolist() == [51.241, 53.0]


@pytest.mark.parametrize("min_samples_leaf", [1, 1000])
def test_rain_tomorrow_at_any_depth(weather, min_samples_leaf):
    X_train, X_test, y_train, y_test = weather
    model = DecisionTreeClassifier(min_samples_leaf=min_samples_leaf)
    assert round(model.fit(X_train, y_train).score(X_test, y_test), 2) == 0.83
