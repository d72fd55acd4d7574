# Prints rpart's predictions for held-out rows, from its subtree of least cross-validated error.
# Arguments: a folder, the number of classes (0 for regression), the greatest depth, and the most
# leaves (0 for any). The folder has table.csv, whose target is y, and tests.txt, which has a line
# of held-out rows for each split.
arguments <- commandArgs(trailingOnly = TRUE)
table <- read.csv(file.path(arguments[1], "table.csv"), stringsAsFactors = TRUE, na.strings = "")
tests <- as.matrix(read.table(file.path(arguments[1], "tests.txt")))
classes <- seq_len(as.integer(arguments[2])) - 1
depth <- as.integer(arguments[3])
leaves <- as.integer(arguments[4])
set.seed(0)

for (split in seq_len(nrow(tests))) {
  train <- table[-tests[split, ], ]
  if (length(classes)) train$y <- factor(train$y)
  tree <- rpart::rpart(y ~ ., train, cp = 0, maxdepth = depth, maxcompete = 0)
  subtrees <- tree$cptable
  if (leaves) subtrees <- subtrees[subtrees[, "nsplit"] < leaves, , drop = FALSE]
  tree <- rpart::prune(tree, subtrees[which.min(subtrees[, "xerror"]), "CP"] * (1 + 1e-9))

  predicted <- predict(tree, table[tests[split, ], ])
  if (length(classes)) {
    shares <- matrix(0, nrow(predicted), length(classes), dimnames = list(NULL, classes))
    shares[, colnames(predicted)] <- predicted
    predicted <- t(shares)
  }
  cat(predicted, "\n")
}
