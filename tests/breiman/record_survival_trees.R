# Writes three trees of rpart's for each table of censored times; survival_cases.py runs it.

source("record_rpart.R")

record_each(function(case) {
  X <- as_table(case$X)
  lifetimes <- survival::Surv(case$time, case$event)
  described <- function(y, method, shrink) {
    fit <- rpart(
      y ~ ., X, weights = case$weights, na.action = na.pass, y = TRUE,
      method = method, parms = list(shrink = shrink), cp = 0, xval = 0, maxcompete = 0,
      maxdepth = case$max_depth, minsplit = 20, minbucket = 7
    )
    list(
      exposures = unname(fit$y[, 1]), nodes = nodes(fit, names(X)), table = pruning_table(fit),
      ends = ends(fit, X), ends_with_gaps = ends(fit, as_table(case$X_with_gaps))
    )
  }
  pooled <- survival::survfit(lifetimes ~ 1, weights = case$weights)
  hazards <- pooled$cumhaz[match(case$time, pooled$time)]
  list(
    nelson_aalen = described(cbind(hazards, case$event), "poisson", shrink = 0),
    interpolated = described(lifetimes, "exp", shrink = 0),
    default = described(lifetimes, "exp", shrink = 1)
  )
})
