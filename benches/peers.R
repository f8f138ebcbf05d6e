# The R side of sampler.py and respondents.py. Usage: Rscript peers.R LIBRARY COMMAND ARGUMENTS...
arguments <- commandArgs(trailingOnly = TRUE)
dir.create(arguments[1], showWarnings = FALSE, recursive = TRUE)
.libPaths(c(arguments[1], .libPaths()))
for (package in c("bayesm", "posterior")) {
  if (!requireNamespace(package, quietly = TRUE)) install.packages(package, lib = arguments[1])
}

# Writes each respondent's first 14 tasks of bayesm's camera data as a choices file.
camera <- function(path) {
  data("camera", package = "bayesm", envir = environment())
  rows <- lapply(seq_along(camera), function(respondent) {
    own <- camera[[respondent]]
    task <- rep(seq_along(own$y), each = 5)
    alternative <- rep(1:5, length(own$y))
    chosen <- as.integer(own$y[task] == alternative)
    data.frame(respondent, task, alternative, chosen, own$X)[task <= 14, ]
  })
  write.csv(do.call(rbind, rows), path, row.names = FALSE, quote = FALSE)
}

# One chain under bayesm's default prior. Writes the population means after the first fifth.
sample_bayesm <- function(choices, iterations, path) {
  table <- read.csv(choices)
  people <- lapply(split(table, table$respondent), function(own) {
    list(y = own$alternative[own$chosen == 1], X = as.matrix(own[-(1:4)]))
  })
  set.seed(1)
  fit <- bayesm::rhierMnlRwMixture(
    Data = list(p = max(table$alternative), lgtdata = unname(people)),
    Prior = list(ncomp = 1),
    Mcmc = list(R = as.integer(iterations), keep = 5, nprint = 0)
  )
  means <- t(sapply(fit$nmix$compdraw, function(draw) draw[[1]]$mu))
  write.table(tail(means, 0.8 * nrow(means)), path, sep = ",", row.names = FALSE, col.names = FALSE)
}

# Prints the mean, bulk ESS and R-hat of each column of draws, whose chains are laid end to end.
diagnose <- function(path, chains) {
  for (column in read.csv(path, header = FALSE)) {
    draws <- matrix(column, ncol = as.integer(chains))
    cat(mean(draws), posterior::ess_bulk(draws), posterior::rhat(draws), "\n")
  }
}

invisible(do.call(arguments[2], as.list(arguments[-(1:2)])))
