; No plan: the van cannot come back for the second parcel.
(define (problem one-way)
  (:domain courier)
  (:objects hill valley - place red - van lamp book - parcel)
  (:init (road hill valley) (parked red hill) (empty red) (lies lamp hill) (lies book hill))
  (:goal (and (lies lamp valley) (lies book valley))))
