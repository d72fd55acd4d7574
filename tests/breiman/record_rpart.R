# Reads cases as JSON and writes what rpart makes of them; record_rpart.py runs it.
# Features, levels and classes are written as positions, counted from zero.

library(rpart)

as_table <- function(columns) {
  as.data.frame(lapply(columns, function(column) {
    if (is.null(column$levels)) return(as.numeric(column$values))
    factor(column$values, seq_along(column$levels), ordered = column$ordered)
  }))
}

grow <- function(case, folds = 0, shrink = 0) {
  table <- cbind(as_table(case$X), y = case$y)
  settings <- list(
    y ~ ., table, weights = case$weights, na.action = na.pass,
    control = rpart.control(
      minsplit = case$min_samples_split, minbucket = case$min_samples_leaf,
      maxdepth = case$max_depth, cp = 0, maxcompete = 0, xval = folds
    )
  )
  settings$cost <- case$feature_costs
  if (case$criterion == "poisson") {
    settings[[2]]$y <- cbind(case$exposure, case$y)
    return(do.call(rpart, c(settings, method = "poisson", list(parms = list(shrink = shrink)))))
  }
  if (case$criterion == "squared_error") {
    return(do.call(rpart, c(settings, method = "anova")))
  }
  parms <- list(split = if (case$criterion == "gini") "gini" else "information")
  parms$prior <- case$priors
  parms$loss <- case$loss_matrix
  do.call(rpart, c(settings, method = "class", list(parms = parms)))
}

question <- function(fit, line, features) {
  split <- fit$splits[line, ]
  asked <- list(feature = match(rownames(fit$splits)[line], features) - 1)
  if (abs(split[["ncat"]]) == 1) {
    asked$threshold <- split[["index"]]
    asked$is_reversed <- split[["ncat"]] > 0
  } else {
    sides <- fit$csplit[split[["index"]], seq_len(split[["ncat"]])]
    asked$left_levels <- I(which(sides == 1) - 1)
    asked$right_levels <- I(which(sides == 3) - 1)
  }
  if (split[["adj"]] == 0) return(asked)
  c(asked, agreement = split[["improve"]], adjusted = split[["adj"]])
}

# In pre-order.
nodes <- function(fit, features) {
  frame <- fit$frame
  n_questions <- (frame$var != "<leaf>") + frame$nsurrogate
  before <- cumsum(n_questions) - n_questions
  lapply(seq_len(nrow(frame)), function(i) {
    lines <- before[i] + seq_len(n_questions[i])
    node <- list(
      n_rows = frame$n[i], prediction = predicted(fit, frame$yval[i]),
      questions = lapply(lines, question, fit = fit, features = features)
    )
    if (fit$method == "class") {
      n_classes <- length(fit$parms$prior)
      node$probabilities <- frame$yval2[i, 1 + n_classes + seq_len(n_classes)]
    }
    node
  })
}

predicted <- function(fit, yval) unname(yval - (fit$method == "class"))

# A tree whose nodes predict their own positions tells where each row ends.
ends <- function(fit, table) {
  fit$frame$yval <- seq_len(nrow(fit$frame)) - 1
  unname(predict(fit, table, type = "vector"))
}

pruning_table <- function(fit) lapply(as.data.frame(fit$cptable), I)

# xpred.rpart leaves out the costs, so with them each fold is grown and pruned here.
held_out <- function(case, fit) {
  if (is.null(case$feature_costs)) return(xpred.rpart(fit, case$folds))
  cp <- fit$cptable[, "CP"]
  cp <- c(10, sqrt(cp[-1] * cp[-length(cp)]))
  risk <- function(fit) fit$frame$dev[1] / fit$frame$wt[1]
  found <- matrix(0, length(case$folds), length(cp))
  for (fold in seq_along(case$parts)) {
    part <- grow(case$parts[[fold]])
    rows <- case$folds == fold
    found[rows, ] <- sapply(cp * risk(fit) / risk(part), function(cp) {
      predict(prune(part, cp), as_table(case$X)[rows, ], type = "vector")
    })
  }
  found
}

# Without a prior, a held-out event can have infinite deviance, so no folds are scored.
record_rates <- function(case) {
  described <- function(part, shrink = 0) {
    fit <- grow(part, shrink = shrink)
    list(
      nodes = nodes(fit, names(case$X)), table = pruning_table(fit),
      deviances = I(fit$frame$dev)
    )
  }
  c(described(case), list(
    shrunk = described(case, shrink = 1), parts = lapply(unname(case$parts), described)
  ))
}

record <- function(case) {
  if (case$criterion == "poisson") return(record_rates(case))
  features <- names(case$X)
  fit <- grow(case, case$folds)
  importances <- fit$variable.importance[features]
  list(
    nodes = nodes(fit, features),
    importances = unname(replace(importances, is.na(importances), 0)),
    table = pruning_table(fit),
    ends = ends(fit, as_table(case$X)),
    ends_with_gaps = ends(fit, as_table(case$X_with_gaps)),
    held_out = predicted(fit, held_out(case, fit)),
    parts = lapply(unname(case$parts), function(part) {
      fit <- grow(part)
      list(nodes = nodes(fit, features), table = pruning_table(fit))
    })
  )
}

record_each <- function(record) {
  cases <- jsonlite::fromJSON(file("stdin"))
  recordings <- list(version = format(packageVersion("rpart")), cases = lapply(cases, record))
  cat(jsonlite::toJSON(recordings, auto_unbox = TRUE, digits = I(12)))
}

if (sys.nframe() == 0) record_each(record)  # Unless another script has sourced this one.
