# Records what R's survival package makes of three tables. From the root:
#
#     Rscript tests/survival/record_survival.R

library(rpart)
library(survival)

record <- function(name, X, time, event) {
  kept <- complete.cases(X)
  X <- X[kept, ]; time <- time[kept]; event <- event[kept]
  y <- Surv(time, event)
  weights <- 1 + seq_along(time) %% 3

  # Curves and concordance are for a fixed grouping, so that they rest on no tree.
  group <- as.integer(X$age > median(X$age))
  curves <- survfit(y ~ group, weights = weights)
  at_own_time <- function(g, t) summary(curves[g + 1], times = t)$surv
  results <- data.frame(
    weights, group,
    survival = mapply(at_own_time, group, time),
    median = unname(summary(curves)$table[, "median"])[group + 1],
    concordance = concordance(y ~ X$age, weights = weights, reverse = TRUE)$concordance
  )
  write.csv(results, sprintf("tests/data/survival/%s.csv", name), row.names = FALSE)
}

with(stagec, record("stagec", stagec[-(1:2)], pgtime, pgstat))
with(veteran, record("veteran", veteran[-(3:4)], time, status))
with(lung, record("lung", lung[4:8], time, status - 1))
