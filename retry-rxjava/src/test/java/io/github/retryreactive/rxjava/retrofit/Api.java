package io.github.retryreactive.rxjava.retrofit;

import io.github.retryreactive.RetryPolicy;
import io.reactivex.rxjava3.core.Completable;
import io.reactivex.rxjava3.core.Flowable;
import io.reactivex.rxjava3.core.Maybe;
import io.reactivex.rxjava3.core.Observable;
import io.reactivex.rxjava3.core.Single;
import java.util.List;
import java.util.Map;
import okhttp3.MultipartBody;
import okhttp3.RequestBody;
import okhttp3.ResponseBody;
import retrofit2.Call;
import retrofit2.Response;
import retrofit2.adapter.rxjava3.Result;
import retrofit2.http.Body;
import retrofit2.http.GET;
import retrofit2.http.Header;
import retrofit2.http.Headers;
import retrofit2.http.Multipart;
import retrofit2.http.POST;
import retrofit2.http.PUT;
import retrofit2.http.Part;
import retrofit2.http.PartMap;
import retrofit2.http.Streaming;
import retrofit2.http.Tag;
import retrofit2.http.Url;

interface Api {
    /** Each shape that Retrofit's RxJava adapter offers. */
    interface Shapes {
        @GET("/")
        Single<String> single();

        @GET("/")
        Single<Response<String>> singleOfResponse();

        @GET("/")
        Single<Result<String>> singleOfResult();

        @GET("/")
        Maybe<String> maybe();

        @GET("/")
        Maybe<Response<String>> maybeOfResponse();

        @GET("/")
        Maybe<Result<String>> maybeOfResult();

        @GET("/")
        Observable<String> observable();

        @GET("/")
        Observable<Response<String>> observableOfResponse();

        @GET("/")
        Observable<Result<String>> observableOfResult();

        @GET("/")
        Flowable<String> flowable();

        @GET("/")
        Flowable<Response<String>> flowableOfResponse();

        @GET("/")
        Flowable<Result<String>> flowableOfResult();

        @GET("/")
        Completable completable();
    }

    @GET("/")
    Single<String> get();

    @Headers("Cache-Control: only-if-cached")
    @GET("/")
    Single<String> getCached();

    @GET
    Single<String> get(@Url String url);

    @GET("/")
    Single<Response<String>> getResponse();

    @GET("/")
    Single<List<String>> getList();

    @GET("/")
    Maybe<String> getMaybe();

    @GET("/")
    Call<String> getCall();

    @Streaming
    @GET("/")
    Flowable<ResponseBody> download();

    @Streaming
    @GET("/")
    Single<ResponseBody> stream();

    @Idempotent
    @POST("/")
    Single<String> searchWith(@Body RequestBody query);

    @Streaming
    @POST("/")
    Single<ResponseBody> complete(@Body String prompt);

    @POST("/")
    Single<String> post(@Body Object order);

    @POST("/")
    Single<Result<String>> postForResult(@Body Object order);

    @POST("/")
    Single<String> postWithKey(@Header("Idempotency-Key") String key, @Body Object order);

    @PUT("/")
    Single<String> put(@Body RequestBody body);

    @Headers("Content-Type: text/csv")
    @PUT("/")
    Single<String> putTyped(@Body RequestBody body);

    @Multipart
    @PUT("/")
    Single<String> putParts(@Part List<MultipartBody.Part> parts);

    @Multipart
    @PUT("/")
    Single<String> putPartMap(@PartMap Map<String, RequestBody> parts);

    @Idempotent
    @POST("search")
    Single<String> search(@Body String query);

    @NoRetry
    @GET("ping")
    Completable ping();

    @GET("report")
    Single<String> report(@Tag RetryPolicy policy);
}
