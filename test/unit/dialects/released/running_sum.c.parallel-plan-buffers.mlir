builtin.module {
  func.func @running_sum(%x: !graph.tensor<[T], f32>, %out: !graph.tensor<[T], f32> {kopt.out}) {
    %0 = arith.constant 0.000000e+00 : f32
    %1 = arith.constant 0 : index
    %2 = arith.constant 1 : index
    %3 = graph.extent T
    %4 = graph.workers
    %5 = arith.constant 2 : index
    %parts = arith.maxsi %4, %5 : index
    %last = arith.subi %parts, %2 : index
    %6 = arith.constant 8192 : index
    %7 = arith.muli %parts, %6 : index
    %8 = arith.addi %3, %7 : index
    %9 = arith.subi %8, %2 : index
    %10 = arith.floordivsi %9, %7 : index
    %11 = arith.constant 4096 : index
    %segment = arith.muli %10, %11 : index
    %segments = arith.muli %last, %5 : index
    graph.bind chunk_segments = %segments
    %12 = graph.alloc : !graph.tensor<[chunk_segments], f32>
    tile.kernel %segment_1 in chunk_segments by 1 {
      %segment_2 = tile.first %segment_1
      %13 = graph.view %12[%segment_2]
      graph.write %13[] = %0
      %14 = arith.muli %segment_2, %segment : index
      %15 = arith.minsi %14, %3 : index
      %16 = arith.addi %segment_2, %2 : index
      %17 = arith.muli %16, %segment : index
      %18 = arith.minsi %17, %3 : index
      %19 = arith.subi %18, %15 : index
      %20 = arith.addi %19, %11 : index
      %21 = arith.subi %20, %2 : index
      %chunks = arith.floordivsi %21, %11 : index
      scf.for %number = %1 to %chunks step %2 {
        %22 = arith.muli %number, %11 : index
        %start = arith.addi %15, %22 : index
        %rest = arith.subi %18, %start : index
        graph.bind chunk = %rest max 4096
        %x_1 = graph.view %x[%start +: chunk]
        %23 = graph.alloc : !graph.tensor<[], f32>
        tile.kernel {
          %24 = tile.load %13[]
          tile.store %24, %23[]
        }
        %chunk = graph.extent chunk
        %running = graph.alloc : !graph.tensor<[], f32>
        graph.write %running[] = %0
        scf.for %t = %1 to %chunk step %2 {
          %25 = graph.read %running[]
          %26 = graph.read %x_1[%t]
          %27 = arith.addf %25, %26 : f32
          graph.write %running[] = %27
        }
        %28 = graph.read %running[]
        %29 = graph.read %23[]
        %30 = arith.addf %29, %28 : f32
        graph.write %13[] = %30
      }
    }
    graph.bind chunk_parts = %parts
    tile.kernel %part in chunk_parts by 1 {
      %part_1 = tile.first %part
      %first = arith.muli %part_1, %5 : index
      %31 = graph.alloc : !graph.tensor<[], f32>
      graph.write %31[] = %0
      scf.for %segment_3 = %1 to %first step %2 {
        %32 = graph.view %12[%segment_3]
        %33 = graph.alloc : !graph.tensor<[], f32>
        tile.kernel {
          %34 = tile.load %32[]
          tile.store %34, %33[]
        }
        %35 = graph.alloc : !graph.tensor<[], f32>
        tile.kernel {
          %36 = tile.load %31[]
          tile.store %36, %35[]
        }
        %37 = graph.read %33[]
        %38 = graph.read %35[]
        %39 = arith.addf %38, %37 : f32
        graph.write %31[] = %39
      }
      %40 = arith.muli %first, %segment : index
      %41 = arith.minsi %40, %3 : index
      %42 = arith.addi %first, %5 : index
      %43 = arith.muli %42, %segment : index
      %44 = arith.minsi %43, %3 : index
      %45 = arith.subi %44, %41 : index
      %46 = arith.addi %45, %11 : index
      %47 = arith.subi %46, %2 : index
      %chunks_1 = arith.floordivsi %47, %11 : index
      scf.for %number_1 = %1 to %chunks_1 step %2 {
        %48 = arith.muli %number_1, %11 : index
        %start_1 = arith.addi %41, %48 : index
        %rest_1 = arith.subi %44, %start_1 : index
        graph.bind chunk = %rest_1 max 4096
        %x_2 = graph.view %x[%start_1 +: chunk]
        %49 = graph.alloc : !graph.tensor<[], f32>
        tile.kernel {
          %50 = tile.load %31[]
          tile.store %50, %49[]
        }
        %chunk_1 = graph.extent chunk
        %51 = graph.read %49[]
        %running_1 = graph.alloc : !graph.tensor<[], f32>
        graph.write %running_1[] = %51
        %52 = graph.alloc : !graph.tensor<[chunk], f32>
        scf.for %t_1 = %1 to %chunk_1 step %2 {
          %53 = graph.read %running_1[]
          %54 = graph.read %x_2[%t_1]
          %55 = arith.addf %53, %54 : f32
          graph.write %52[%t_1] = %55
          graph.write %running_1[] = %55
        }
        %56 = graph.read %running_1[]
        %out_1 = graph.view %out[%start_1 +: chunk]
        tile.kernel %i0 in chunk by 1024 {
          %57 = tile.load %52[%i0]
          %58 = tile.map %57 -> [%i0]
          tile.store %58, %out_1[%i0]
        }
        graph.write %31[] = %56
      }
    }
    func.return
  }
}
