"""The `tt` dialect: what the cores of a Tenstorrent chip run."""

from xdsl.ir import Dialect

from .buffers import (
    BufferOp,
    BufferType,
    PopOp,
    PushOp,
    QueueOp,
    ReceiveOp,
    ReserveOp,
    SendOp,
    WaitOp,
    buffer_of,
)
from .compute import (
    AcquireOp,
    ApplyOp,
    CommitOp,
    ConfigureOp,
    CopyOp,
    InitOp,
    MatmulOp,
    PackOp,
    RegisterOp,
    RegisterType,
    ReleaseOp,
    SetupOp,
)
from .control import Control, CoreOp, ForOp, GridOp, IfOp, KernelOp
from .hardware import EDGE, Format, Role
from .noc import STORED_AS, CheckOp, LookupOp, ReadOp, Side, TransferOp, WriteOp, is_table
from .program import SCALAR_OPS, ProgramOp, Settings, programs, roles_of

__all__ = [
    "EDGE",
    "SCALAR_OPS",
    "STORED_AS",
    "AcquireOp",
    "ApplyOp",
    "BufferOp",
    "BufferType",
    "CheckOp",
    "CommitOp",
    "ConfigureOp",
    "Control",
    "CopyOp",
    "CoreOp",
    "ForOp",
    "Format",
    "GridOp",
    "IfOp",
    "InitOp",
    "KernelOp",
    "LookupOp",
    "MatmulOp",
    "PackOp",
    "PopOp",
    "ProgramOp",
    "PushOp",
    "QueueOp",
    "ReadOp",
    "ReceiveOp",
    "RegisterOp",
    "RegisterType",
    "ReleaseOp",
    "ReserveOp",
    "Role",
    "SendOp",
    "Settings",
    "SetupOp",
    "Side",
    "TransferOp",
    "Tt",
    "WaitOp",
    "WriteOp",
    "buffer_of",
    "is_table",
    "programs",
    "roles_of",
]

Tt = Dialect(
    "tt",
    [
        *(ProgramOp, KernelOp, GridOp, CoreOp, ForOp, IfOp),
        *(BufferOp, ReserveOp, PushOp, WaitOp, PopOp, SendOp, ReceiveOp),
        *(ReadOp, WriteOp, LookupOp, CheckOp),
        *(AcquireOp, CommitOp, ReleaseOp, RegisterOp, CopyOp, PackOp, MatmulOp, ApplyOp),
        *(InitOp, ConfigureOp),
    ],
    [BufferType, RegisterType],
)
