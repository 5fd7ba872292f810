/* A kernel numbers its checks from 1, and `sites` of the program's come before those. */
typedef struct {
  void (*kernel)(const void *arguments, kopt_team *team, int threads, char *own, int64_t *fault);
  const void *arguments;
  int64_t sites, tiles;
  double work;
  kopt_team team;
} kopt_job;

/* Runs kernels in order, with one team. A team takes microseconds to start, so small work gets none. */
KOPT_ROUTINE int64_t kopt_launch(kopt_job *jobs, int count, int threads, char *arena,
                                 int64_t worker_bytes, int64_t *fault) {
  int last = 0, is_shared = 0;
  for (int n = 0; n < count; n++) {
    jobs[n].team.workers = jobs[n].tiles > 1 && jobs[n].work > 65536 ? threads : 1;
    is_shared |= jobs[n].team.workers > 1;
  }
  if (is_shared) {
#pragma omp parallel num_threads(threads)
    for (int n = 0, worker = omp_get_thread_num(); n < count; n++) {
      kopt_job *job = jobs + n;
      if (worker < job->team.workers && !(n && kopt_must_stop(fault))) {
        __atomic_store_n(&last, n, __ATOMIC_RELAXED);
        job->kernel(job->arguments, &job->team, threads, arena + worker * worker_bytes, fault);
      }
      if (job->team.workers > 1) KOPT_WATCH_OTHERS(&job->team.finished, fault);
      if (n + 1 < count && job->team.workers + job[1].team.workers > 2) {
#pragma omp barrier
      }
    }
  } else {
    for (int n = 0; n < count && !*fault; last = n++)
      jobs[n].kernel(jobs[n].arguments, &jobs[n].team, threads, arena, fault);
  }
  if (*fault > 0) *fault += jobs[last].sites;
  return *fault;
}
