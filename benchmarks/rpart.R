# Prints the seconds that rpart takes to grow and cross-validate a tree.
# Arguments: a CSV file whose last column is the class, the number of surrogates, and cp.
arguments <- commandArgs(trailingOnly = TRUE)
table <- read.csv(arguments[1], stringsAsFactors = TRUE, na.strings = "")
control <- rpart::rpart.control(
  xval = 10, maxcompete = 0, maxsurrogate = as.integer(arguments[2]), cp = as.numeric(arguments[3])
)
formula <- reformulate(".", names(table)[ncol(table)])
cat(system.time(rpart::rpart(formula, table, control = control))[["elapsed"]])
