#define KOPT_BITCAST(to, from, x) (((union { from source; to result; }){x}).result)
