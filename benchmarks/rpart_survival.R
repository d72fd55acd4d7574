# Prints the seconds that rpart takes to grow a survival tree, at the best of two runs.
# Arguments: a file of doubles, column by column, that starts with the times and the events;
# its number of rows; and the depth.
arguments <- commandArgs(trailingOnly = TRUE)
values <- readBin(arguments[1], "double", file.size(arguments[1]) / 8)
table <- as.data.frame(matrix(values, as.integer(arguments[2])))
y <- survival::Surv(table[[1]], table[[2]])
X <- table[-(1:2)]
control <- rpart::rpart.control(
  xval = 0, maxcompete = 0, maxsurrogate = 0, cp = 0, maxdepth = as.integer(arguments[3])
)
cat(min(replicate(2, system.time(rpart::rpart(y ~ ., X, control = control))[["elapsed"]])))
